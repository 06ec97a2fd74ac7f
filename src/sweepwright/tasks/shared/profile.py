"""Profiles a model's training data."""

from dataclasses import replace

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.data.columns import MISSING, CategoryColumn
from sweepwright.data.dataset import Dataset
from sweepwright.models.profile import (
    ColumnDistribution,
    TrainingProfile,
    bin_edges,
    level_bins,
    number_bins,
)

QUANTILES = 21
MOST_LEVELS = 1000
MOST_CELLS, LEAST_ROWS = 2_000_000, 2000


def profile_of(data: Dataset) -> TrainingProfile:
    """From a random sample, if the table is large."""
    schema = data.schema
    chosen = sample_rows(len(data.rows), max(LEAST_ROWS, MOST_CELLS // len(schema.inputs)))
    rows, y = data.rows.take(chosen), data.y[chosen]
    columns = [
        _of_levels(column, values, data.rows.values[:, index])
        if isinstance(column, CategoryColumn)
        else _of_numbers(column.name, values)
        for index, (column, values) in enumerate(zip(schema.columns, rows.values.T, strict=True))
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
    return TrainingProfile(len(data.rows), columns, target, len(rows))


def _of_numbers(name: str, values: Array) -> ColumnDistribution:
    present = np.sort(values[~np.isnan(values)])
    if not len(present):
        return ColumnDistribution(name, 1.0, bin_shares=np.array([1.0, 0.0]))
    positions = np.linspace(0, len(present) - 1, QUANTILES)
    quantiles = np.interp(positions, np.arange(len(present)), present)
    shares = (number_bins(values, bin_edges(quantiles)) / len(values)).astype(np.float32)
    return ColumnDistribution(name, 1 - len(present) / len(values), quantiles, bin_shares=shares)


def _of_levels(column: CategoryColumn, codes: Array, all_codes: Array) -> ColumnDistribution:
    shares = level_bins(codes, column.unseen) / len(codes)
    # Good and Turing: new rows bring new levels as often as a level occurred just once.
    new = (np.bincount(all_codes.astype(int))[1:] == 1).sum() / len(all_codes)
    shares[1:-1] *= max(0, 1 - new / (shares[1:-1].sum() or 1))
    shares[-1] = 1 - shares[:-1].sum()
    distribution = _of_codes(column.name, codes, len(column.levels))
    return replace(distribution, bin_shares=shares.astype(np.float32))


def _of_codes(name: str, codes: Array, levels: int) -> ColumnDistribution:
    shares = np.bincount(codes.astype(int), minlength=levels + 1) / len(codes)
    level_shares = shares[1 : 1 + min(levels, MOST_LEVELS)]
    return ColumnDistribution(name, float(shares[MISSING]), level_shares=level_shares)
