"""Text as counts of words, word pairs and character n-grams."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.storable import Fields, storable
from sweepwright.data.alphabet import Alphabet
from sweepwright.data.cells import as_text, distinct
from sweepwright.data.sentences import SentenceEmbedder
from sweepwright.data.term_counts import TermCounts

NOTHING, UNKNOWN = 0, 1
# These two define the stored keys of n-grams. Four code points stay within 63 bits.
NGRAM_BASE, LONGEST_NGRAM = 10_007, 4
BLOCK_CHARACTERS = 500_000


def _upgrade(values: Fields, version: int) -> Fields:
    """Version 1 split at spaces alone, listed each spelling of a word, and had no n-grams."""
    characters = "".join(sorted({" ", *values["spellings"]} - {"\0"}))
    alphabet = Alphabet(characters, list(characters), other="\uffff")
    return values | {"alphabet": alphabet, "ngram_keys": np.empty(0, np.int64)}


@storable("column.text", 2, _upgrade)
class TextColumn:
    """An input column of text, which it encodes as counts of terms.

    Terms: 0 is nothing, 1 an unknown word, then the words, the pairs and the character n-grams.
    With an `embedder`, its numbers follow as the counts of further terms.

    Attributes
    ----------
    spellings : the known words as the `alphabet` reads them, with spaces between.
    spelling_terms : the term of each.
    words : the first term that is no word.
    pair_keys : for each pair, its first term times `words`, plus its second.
    ngram_keys : see `ngram_keys_of`.
    """

    kind: ClassVar[str] = "text"
    name: str
    spellings: str
    spelling_terms: Array
    words: int
    pair_keys: Array
    alphabet: Alphabet
    ngram_keys: Array
    embedder: SentenceEmbedder | None = None

    @property
    def first_ngram(self) -> int:
        """The term of the first character n-gram."""
        return self.words + len(self.pair_keys)

    @property
    def terms(self) -> int:
        """The number of terms, without the embedding's."""
        return self.first_ngram + len(self.ngram_keys)

    @cached_property
    def lookup(self) -> dict[str, int]:
        """The term of each known word."""
        pairs = zip(self.spellings.split(" "), self.spelling_terms.tolist(), strict=True)
        return dict(pairs)

    @cached_property
    def _keys(self) -> tuple[pd.Index, pd.Index]:
        return pd.Index(self.pair_keys), pd.Index(self.ngram_keys)

    def encode(self, cells: Any) -> TermCounts:
        """How often each term occurs in each cell."""
        from scipy import sparse

        index, values = distinct(cells)
        blocks = [self._count(block) for block in _blocks([as_text(value) for value in values])]
        return TermCounts(blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, "csr"), index)

    def _count(self, texts: list[str]) -> Any:
        from scipy import sparse

        lookup, (pair_index, ngram_index) = self.lookup, self._keys
        rows = [self.alphabet.words(text) for text in texts]
        words = np.array([lookup.get(word, UNKNOWN) for row in rows for word in row], np.int64)
        owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
        pairs = pair_index.get_indexer(words[:-1] * self.words + words[1:])
        is_pair = (pairs >= 0) & (owners[:-1] == owners[1:])
        found = [(owners, words), (owners[1:][is_pair], self.words + pairs[is_pair])]
        if len(ngram_index):
            owners, keys = ngrams_in(rows)
            ngrams = ngram_index.get_indexer(keys)
            found.append((owners[ngrams >= 0], self.first_ngram + ngrams[ngrams >= 0]))
        cells = tuple(np.concatenate(part).astype(np.int32) for part in zip(*found, strict=True))
        ones = np.ones(len(cells[0]), np.float32)
        counts = sparse.csr_array((ones, cells), shape=(len(rows), self.terms))
        if self.embedder is None:
            return counts
        # A text's sums are shrunk by its length, which the embedding's must not be.
        vectors = self.embedder.embed(texts) * np.sqrt(counts.sum(axis=1) + 1)[:, None]
        return sparse.hstack([counts, sparse.csr_array(vectors)], "csr")


def code_points(text: str) -> Array:
    """Each character's number in Unicode."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)


def ngram_keys_of(codes: Any) -> list[Any]:
    """A key for each run of two code points, then of three and of four. For NumPy and ONNX."""
    keys = [codes]
    for length in range(1, LONGEST_NGRAM):
        keys.append(keys[-1][:-1] * NGRAM_BASE + codes[length:])
    return keys[1:]


def ngrams_in(rows: Sequence[list[str]]) -> tuple[Array, Array]:
    """The row and the key of each character n-gram, with a space around each of a row's words."""
    lines = [" ".join(["", *words, ""]) for words in rows]
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    found = []
    for length, keys in enumerate(ngram_keys_of(code_points("".join(lines))), 1):
        is_within = owners[:-length] == owners[length:]
        found.append((owners[length:][is_within], keys[is_within]))
    all_owners, all_keys = map(np.concatenate, zip(*found, strict=True))
    return all_owners, all_keys


def _blocks(texts: list[str]) -> Iterator[list[str]]:
    """Counting takes a hundred bytes for each character, so it goes a block at a time."""
    start = size = 0
    for end, text in enumerate(texts):
        if size > BLOCK_CHARACTERS:
            yield texts[start:end]
            start, size = end, 0
        size += len(text) + 1
    yield texts[start:]
