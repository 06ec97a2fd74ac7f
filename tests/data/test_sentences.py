import numpy as np
import pandas as pd
import pytest
from support import dataset, sweep

import sweepwright
from sweepwright.api.shipping import export_run
from sweepwright.core.errors import InputError
from sweepwright.data.sentences import FOLDER_VARIABLE, SentenceEmbedder
from sweepwright.store.run import RunFolder

GOOD, BAD = ["great", "lovely", "perfect", "excellent"], ["awful", "terrible", "broken", "useless"]
THINGS = ["parcel", "lamp", "service", "chair", "phone", "book"]
REVIEWS = pd.DataFrame(
    [(f"the {thing} was {word}", word in GOOD) for thing in THINGS for word in GOOD + BAD],
    columns=["review", "happy"],
)
EMBEDDING = {"steps": {"text": "embedding"}}


def test_an_embedding_knows_words_that_training_lacked(tmp_path, in_process, embedder):
    run = sweep(tmp_path, REVIEWS, "happy", EMBEDDING | {"algorithms": ["linear"]}, trials=1)
    model = sweepwright.load(run.path)
    new = pd.DataFrame(
        {"review": ["the lamp was superb", "the lamp was dreadful", "", "wow " * 9000]}
    )
    happy = model.predict_proba(new)[:, 1]
    assert happy[0] > happy[1] + 0.2
    np.testing.assert_allclose(model.predict_proba(new[1:2])[:, 1], happy[1:2], rtol=1e-6)
    with pytest.raises(InputError, match=r"embedding, which has no ONNX form\. Use --format"):
        export_run(RunFolder(run.path), "onnx", tmp_path / "model.onnx")


def test_a_budget_that_is_too_short_to_embed_is_refused_at_once(embedder):
    with pytest.raises(InputError, match=r"Embedding 48 texts takes about .* Give --time"):
        dataset(REVIEWS, "happy", search={"time": 1e-4}, **EMBEDDING)


def test_another_or_an_absent_sentence_model_is_named(embedder, monkeypatch, tmp_path):
    with pytest.raises(InputError, match="another sentence model"):
        SentenceEmbedder("0", embedder.width).embed(["a text"])
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match=FOLDER_VARIABLE):
        embedder.embed(["a text"])
