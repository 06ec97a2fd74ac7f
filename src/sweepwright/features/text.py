"""Text as a few dense columns: a cross-fitted linear model on its n-grams, and its main topics."""

from typing import Any

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.features.base import Encoded, TrainingData
from sweepwright.models.encoders import TextProjection


def encode_texts(training: TrainingData, terms: str) -> list[Encoded]:
    """An encoder for each text column. `terms` is "ngrams", or "words" for words alone."""
    return [_encode(training, index, terms) for index in range(len(training.schema.texts))]


def _encode(training: TrainingData, index: int, terms: str) -> Encoded:
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    counts = training.rows.texts[index]
    rows_with_term = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = np.log((len(training.rows) + 1) / (rows_with_term + 1)) + 1
    # A term's presence in the vocabulary must not tell what the held-out rows contain.
    rarity[rows_with_term < 2] = 0
    if terms == "words":
        rarity[training.schema.texts[index].words :] = 0
    rarity /= max(np.average(rarity, weights=rows_with_term + 1e-9), 1e-9)
    shrink = sparse.diags_array(1 / np.sqrt(counts.sum(axis=1) + 1))
    tfidf = (shrink @ counts @ sparse.diags_array(rarity)).tocsr()
    sample = tfidf[sample_rows(len(training.rows), PREPROCESSING.statistic_rows // 4)]
    topic_count = min(PREPROCESSING.topics, *sample.shape)
    topics = randomized_svd(sample, topic_count, n_iter=2, n_oversamples=4, random_state=0)[2].T
    weights = np.hstack([_ridge(tfidf, training, slice(None)), topics]) * rarity[:, None]
    table = np.hstack([np.ones((len(weights), 1)), weights]).astype(np.float32)
    table[0] = 0
    encoder = TextProjection(index, table)
    columns = encoder.transform(training.rows)
    for seen, held in training.inner_splits():
        coefficients = _ridge(tfidf, training, seen)
        columns[held, 1 : 1 + training.signals.shape[1]] = tfidf[held] @ coefficients
    return encoder, columns


def _ridge(tfidf: Any, training: TrainingData, rows: Array | slice) -> Array:
    from sklearn.linear_model import Ridge

    signals = training.signals[rows]
    if not signals.shape[1]:
        return np.empty((tfidf.shape[1], 0))
    model = Ridge(alpha=1.0, solver="lsqr", tol=1e-3, max_iter=30)
    model.fit(tfidf[rows], signals, None if training.weight is None else training.weight[rows])
    return model.coef_.reshape(signals.shape[1], -1).T
