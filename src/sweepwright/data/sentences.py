"""Sentence embeddings from a pretrained model, on ONNX Runtime: the extra `embeddings`."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.graph import open_session
from sweepwright.core.imports import require_extra
from sweepwright.core.machine import cpu_limit
from sweepwright.core.storable import storable

HUB_NAME = "Xenova/all-MiniLM-L6-v2"
# Stored models need these very weights.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FOLDER_VARIABLE = "SWEEPWRIGHT_SENTENCE_MODEL"
FILES = ("onnx/model.onnx", "tokenizer.json")
LIBRARIES = ("huggingface_hub", "tokenizers")


@storable("column.sentence_embedder")
class SentenceEmbedder:
    """Gives `width` numbers for the first `most_tokens` of a text.

    The pretrained model is not stored. Its `digest` is, since another would give other numbers.
    """

    digest: str
    width: int
    most_tokens: int = 128

    @classmethod
    def pretrained(cls) -> SentenceEmbedder:
        """For the model in the folder that `FOLDER_VARIABLE` names, or else the hub's."""
        model = _load(os.environ.get(FOLDER_VARIABLE))
        return cls(model.digest, len(model.embed("", 2)))

    def embed(self, texts: list[str]) -> Array:
        """A vector of unit length for each text, and zeros for a blank."""
        model = _load(os.environ.get(FOLDER_VARIABLE))
        if model.digest != self.digest:
            raise InputError(
                "This model was trained with another sentence model than the one found here. "
                f"Set {FOLDER_VARIABLE} to a folder with that one's files, or tune again."
            )
        vectors = np.zeros((len(texts), self.width), np.float32)

        def fill(row: int) -> None:
            # One at a time, so that a text's numbers do not depend on its batch.
            if texts[row].strip():
                vectors[row] = model.embed(texts[row], self.most_tokens)

        with ThreadPoolExecutor(cpu_limit()) as threads:
            list(threads.map(fill, range(len(texts))))
        return vectors


class _Model:
    def __init__(self, graph: bytes, tokenizer: bytes) -> None:
        from tokenizers import Tokenizer

        self.digest = hashlib.sha256(graph + tokenizer).hexdigest()
        settings = Tokenizer.from_str(tokenizer.decode())
        settings.padding = settings.truncation = None
        self._session, self._tokenizer = open_session(graph), settings.compile()

    def embed(self, text: str, most_tokens: int) -> Array:
        *tokens, end = self._tokenizer.encode(text).ids
        ids = np.array([[*tokens[: most_tokens - 1], end]], np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = self._session.run(None, feed)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


@cache
def _load(folder: str | None) -> _Model:
    for library in LIBRARIES:
        require_extra("embeddings", library)
    from huggingface_hub import hf_hub_download

    find = (
        Path(folder).joinpath if folder else partial(hf_hub_download, HUB_NAME, revision=REVISION)
    )
    try:
        return _Model(*(Path(find(name)).read_bytes() for name in FILES))
    except OSError as error:
        raise InputError(
            f"The sentence model cannot be had: {str(error)[:200]}. Put {' and '.join(FILES)} of "
            f"{HUB_NAME} in a folder, and name that in {FOLDER_VARIABLE}."
        ) from error
