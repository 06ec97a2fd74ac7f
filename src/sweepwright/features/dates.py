"""Encodings of dates."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from sweepwright.config.tuned.training import DRIFT, PREPROCESSING
from sweepwright.core.arrays import sample_rows
from sweepwright.features.base import TrainingData
from sweepwright.models.date_encoders import (
    CYCLES,
    DATE_PARTS,
    DAY,
    DateCycles,
    DateDifferences,
    DateParts,
    DatePeriods,
)
from sweepwright.models.encoders import Encoder


def _number(training: TrainingData, indices: list[int]) -> list[Encoder]:
    return [DateParts(np.array(indices), 1)]


def _parts(training: TrainingData, indices: list[int]) -> list[Encoder]:
    return [DateParts(np.array(indices), len(DATE_PARTS)), *_differences(indices)]


def _cycles(training: TrainingData, indices: list[int]) -> list[Encoder]:
    """A cycle that has not come round again would only stand in for the date itself."""
    values = training.rows.values[:, indices]
    days = (np.fmax.reduce(values) - np.fmin.reduce(values)) / DAY
    lengths = np.array(list(CYCLES.values()))[:, None]
    has_repeated = days > np.minimum(lengths * DRIFT.turns, lengths + DRIFT.days_past_a_year)
    every = DateCycles(np.array(indices), np.arange(has_repeated.size))
    sample = training.rows.take(sample_rows(len(values), PREPROCESSING.statistic_rows))
    cycles = every.transform(sample)
    varies = np.fmax.reduce(cycles) > np.fmin.reduce(cycles)
    kept = np.flatnonzero(has_repeated.ravel() & varies)
    return [DateCycles(every.indices, kept)] if len(kept) else []


def _periods(training: TrainingData, indices: list[int]) -> list[Encoder]:
    return [periods_of(training, indices), *_cycles(training, indices), *_differences(indices)]


def periods_of(training: TrainingData, indices: list[int]) -> DatePeriods:
    """Divides each column's range evenly. A few stray values do not stretch it."""
    values = training.rows.values[:, indices]
    present = np.where(np.isnan(values).all(axis=0), 0, values)
    first, last = np.nanquantile(present, [0.001, 0.999], axis=0)
    widths = np.where(last > first, last - first, 1) / DRIFT.periods
    return DatePeriods(np.array(indices), first, widths, DRIFT.periods)


def _differences(indices: list[int]) -> list[Encoder]:
    pairs = list(combinations(indices[: PREPROCESSING.paired_columns], 2))
    return [DateDifferences(*np.array(pairs).T.copy())] if pairs else []


DATES: dict[str, Callable[[TrainingData, list[int]], list[Encoder]]] = {
    "parts": _parts,
    "number": _number,
    "periods": _periods,
}
