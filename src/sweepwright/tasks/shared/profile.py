"""Profiles a model's training data."""

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.data.columns import MISSING, CategoryColumn
from sweepwright.data.dataset import Dataset
from sweepwright.models.profile import ColumnDistribution, TrainingProfile

QUANTILES = 21
MOST_LEVELS = 1000
MOST_CELLS, LEAST_ROWS = 2_000_000, 2000


def profile_of(data: Dataset) -> TrainingProfile:
    """From a random sample, if the table is large."""
    schema = data.schema
    chosen = sample_rows(len(data.rows), max(LEAST_ROWS, MOST_CELLS // len(schema.inputs)))
    rows, y = data.rows.take(chosen), data.y[chosen]
    columns = [
        _of_codes(column.name, values, len(column.levels))
        if isinstance(column, CategoryColumn)
        else _of_numbers(column.name, values)
        for column, values in zip(schema.columns, rows.values.T, strict=True)
    ]
    for text, counts in zip(schema.texts, rows.texts, strict=True):
        if text in schema.inputs:
            words = counts.counts[:, : text.words].sum(axis=1)[counts.index]
            columns.append(_of_numbers(text.name, np.where(words > 0, words, np.nan)))
    target = None
    if data.target and data.task.has_classes:
        target = _of_codes(data.target.name, y + 1, len(data.target.classes))
    elif data.target:
        target = _of_numbers(data.target.name, y)
    return TrainingProfile(len(data.rows), columns, target)


def _of_numbers(name: str, values: Array) -> ColumnDistribution:
    present = np.sort(values[~np.isnan(values)])
    if not len(present):
        return ColumnDistribution(name, 1.0)
    positions = np.linspace(0, len(present) - 1, QUANTILES)
    quantiles = np.interp(positions, np.arange(len(present)), present)
    return ColumnDistribution(name, 1 - len(present) / len(values), quantiles)


def _of_codes(name: str, codes: Array, levels: int) -> ColumnDistribution:
    shares = np.bincount(codes.astype(int), minlength=levels + 1) / len(codes)
    level_shares = shares[1 : 1 + min(levels, MOST_LEVELS)]
    return ColumnDistribution(name, float(shares[MISSING]), level_shares=level_shares)
