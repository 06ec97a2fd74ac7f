"""Text as a few dense columns: a cross-fitted linear model on its terms, and its main topics."""

from functools import partial
from typing import Any

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING, TEXT
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.data.term_counts import TermCounts
from sweepwright.data.text import NOTHING, TextColumn
from sweepwright.features.base import Encoded, TrainingData
from sweepwright.models.encoders import TextProjection

# Words with their pairs and character n-grams; words alone; or the first with a sentence embedding.
TERMS = ("ngrams", "words", "embedding")


def encode_texts(training: TrainingData, terms: str) -> list[Encoded]:
    """An encoder for each text column. `terms` is one of `TERMS`."""
    return [_encode(training, index, terms) for index in range(len(training.schema.texts))]


def _encode(training: TrainingData, index: int, terms: str) -> Encoded:
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    texts = training.rows.texts[index].trimmed()
    column = training.schema.texts[index]
    is_counted = (np.arange(texts.counts.shape[1]) < column.terms).astype(np.float32)
    rarity = _rarity(texts, column, terms)
    shrink = sparse.diags_array(1 / np.sqrt(texts.counts @ is_counted + 1))
    tfidf = (shrink @ texts.counts @ sparse.diags_array(rarity)).tocsr()

    sample = tfidf[sample_rows(tfidf.shape[0], PREPROCESSING.statistic_rows // 4)]
    topic_count = min(TEXT.topics, *sample.shape)
    topics = randomized_svd(sample, topic_count, n_iter=2, n_oversamples=4, random_state=0)[2].T
    fit = partial(_ridge, tfidf, texts.index, training)
    alpha = _best_alpha(tfidf, texts.index, training)
    whole = fit(slice(None), alpha)
    weights = np.hstack([whole, topics]) * rarity[:, None]
    # Half precision is plenty, and doubles sum it exactly, in whatever order.
    table = np.column_stack([is_counted, weights]).astype(np.float16)
    table[NOTHING] = 0
    encoder = TextProjection(index, table)

    columns = encoder.transform(training.rows).astype(np.float32)
    for seen, held in training.inner_splits():
        fitted = tfidf @ fit(seen, alpha)
        columns[held, 1 : 1 + whole.shape[1]] = fitted[texts.index[held]]
    return encoder, columns


def _rarity(texts: TermCounts, column: TextColumn, terms: str) -> Array:
    """Each term's inverse document frequency, scaled so that a text has about unit length."""
    rows_with_term = np.bincount(texts.index) @ texts.counts.sign()[:, : column.terms]
    rarity = np.log((len(texts.index) + 1) / (rows_with_term + 1)) + 1
    # A term's presence in the vocabulary must not tell what the held-out rows contain.
    rarity[rows_with_term < 2] = 0
    rarity[column.first_ngram :] *= TEXT.ngram_weight
    if terms == "words":
        rarity[column.words :] = 0
    rarity /= max(np.average(rarity, weights=rows_with_term + 1e-9), 1e-9)
    embedding = np.full(texts.counts.shape[1] - column.terms, TEXT.embedding_weight)
    return np.r_[rarity, embedding * (terms == "embedding")].astype(np.float32)


def _best_alpha(tfidf: Any, owners: Array, training: TrainingData) -> float:
    seen, held = next(training.inner_splits(), (None, None))
    if seen is None:
        return TEXT.ridges[0]

    def error(alpha: float) -> float:
        fitted = (tfidf @ _ridge(tfidf, owners, training, seen, alpha))[owners[held]]
        return float((_scaled(training.signals)[held] - fitted).var(axis=0).sum())

    return min(TEXT.ridges, key=error)


def _scaled(signals: Array) -> Array:
    return signals / (signals.std(axis=0) + 1e-300)


def _ridge(
    tfidf: Any, owners: Array, training: TrainingData, rows: Array | slice, alpha: float
) -> Array:
    """Fits each different text once, to the mean of those of its rows that are among `rows`."""
    from sklearn.linear_model import Ridge

    if not training.signals.shape[1]:
        return np.empty((tfidf.shape[1], 0))
    signals = _scaled(training.signals)[rows]
    weight = np.ones(len(signals)) if training.weight is None else training.weight[rows]
    totals = np.bincount(owners[rows], weight, tfidf.shape[0])
    sums = [np.bincount(owners[rows], weight * signal, len(totals)) for signal in signals.T]
    seen = np.flatnonzero(totals)
    means = np.column_stack(sums)[seen] / totals[seen, None]
    model = Ridge(alpha=alpha, solver="lsqr", tol=1e-3, max_iter=30)
    model.fit(tfidf[seen], means.astype(np.float32), totals[seen].astype(np.float32))
    return model.coef_.reshape(signals.shape[1], -1).T
