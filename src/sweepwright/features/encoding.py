"""Encodings of categories."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array
from sweepwright.features.base import Encoded, TrainingData
from sweepwright.models.encoders import LevelTable, OneHot

MOST_ONE_HOT_CELLS = 50_000_000
Statistic = Callable[[TrainingData, Array, int], tuple[Array, Array]]
"""From each row's level and the number of levels: a table row for each level, and for each row."""


def level_count(training: TrainingData, index: int) -> int:
    """The number of levels of the categorical column at `index`."""
    column: Any = training.schema.columns[index]
    return len(column.levels)


def one_hot(training: TrainingData, indices: Sequence[int], most: int = 100) -> list[Encoded]:
    """A column for each of the fold's `most` commonest levels. Rarer ones get zeros."""
    most = min(most, max(2, MOST_ONE_HOT_CELLS // (len(training.rows) * max(1, len(indices)))))
    sources, codes = [], []
    for index in indices:
        counts = np.bincount(training.rows.values[:, index].astype(int))
        seen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        kept = seen[1:] if len(seen) == 2 else seen[:most]
        sources += [index] * len(kept)
        codes += kept.tolist()
    encoder = OneHot(np.array(sources, dtype=int), np.array(codes, dtype=float))
    return [(encoder, None)] if codes else []


def tabulate(
    training: TrainingData, pairs: Sequence[tuple[int, int]], name: str, statistic: Statistic
) -> list[Encoded]:
    """Fits one `LevelTable` that holds `statistic` for the levels of each pair of columns.

    A pair of one column with itself stands for that column alone.
    """
    if not pairs:
        return []
    values = training.rows.values
    strides, offsets, keys, tables, columns = [], [0.0], [], [], []
    for first, second in pairs:
        stride = 0.0 if first == second else level_count(training, second) + 2.0
        found, levels = np.unique(
            values[:, first] * stride + values[:, second], return_inverse=True
        )
        table, column = statistic(training, levels, len(found))
        strides.append(stride)
        keys.append(found + offsets[-1])
        offsets.append(offsets[-1] + (level_count(training, first) + 2) * max(stride, 1))
        tables.append(table)
        columns.append(column.astype(np.float32))
    firsts, seconds = np.array(pairs).T.copy()
    table = np.vstack([*tables, np.zeros_like(tables[0][:1])]).astype(np.float32)
    encoder = LevelTable(
        name,
        firsts,
        seconds,
        np.array(strides),
        np.array(offsets[:-1]),
        np.concatenate([*keys, [-1.0]]),
        table,
    )
    return [(encoder, np.hstack(columns))]


def _rank(training: TrainingData, levels: Array, count: int) -> tuple[Array, Array]:
    table = np.argsort(np.argsort(-np.bincount(levels), kind="stable"))[:, None] + 1.0
    return table, table[levels]


def _frequency(training: TrainingData, levels: Array, count: int) -> tuple[Array, Array]:
    # A new row is not among those counted, so a training row does not count itself either.
    counts = np.bincount(levels)[:, None]
    return np.log1p(counts), np.log(counts)[levels]


def target_means(training: TrainingData, levels: Array, count: int) -> tuple[Array, Array]:
    """The smoothed mean target, cross-fitted for the training rows, with the frequency."""
    weight = np.ones(len(levels)) if training.weight is None else training.weight
    cells = levels * PREPROCESSING.inner_folds + training.inner_fold
    addends = [weight, *(training.signals.T * weight)]
    by_cell = [np.bincount(cells, a, count * PREPROCESSING.inner_folds) for a in addends]
    sums = np.stack(by_cell, axis=1).reshape(count, PREPROCESSING.inner_folds, -1)
    whole = sums.sum(axis=1)
    others = whole[levels] - sums[levels, training.inner_fold]
    level_frequency, row_frequency = _frequency(training, levels, count)
    table = np.hstack([_smoothed_means(whole), level_frequency])
    column = np.hstack([_smoothed_means(others), row_frequency])
    return table, column


def _smoothed_means(totals: Array) -> Array:
    """`totals` has the sum of the weights first, then the weighted sum of each signal."""
    return totals[:, 1:] / (totals[:, :1] + PREPROCESSING.prior_rows)


def _each(
    name: str, statistic: Statistic, training: TrainingData, indices: Sequence[int]
) -> list[Encoded]:
    return tabulate(training, [(index, index) for index in indices], name, statistic)


def _both(most: int, training: TrainingData, indices: Sequence[int]) -> list[Encoded]:
    many = [index for index in indices if level_count(training, index) > PREPROCESSING.few_levels]
    if most > PREPROCESSING.few_levels:
        return one_hot(training, indices, most) + _each("target mean", target_means, training, many)
    few = [index for index in indices if index not in many]
    return one_hot(training, few) + _each("target mean", target_means, training, many)


ENCODINGS: dict[str, Callable[[TrainingData, Sequence[int]], list[Encoded]]] = {
    "auto": partial(_both, PREPROCESSING.few_levels),
    "mixed": partial(_both, 24),
    "one_hot": one_hot,
    "label": partial(_each, "label", _rank),
    "target": partial(_each, "target mean", target_means),
    "frequency": partial(_each, "frequency", _frequency),
}
