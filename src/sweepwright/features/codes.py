"""Finds the whole numbers that are codes: neighbouring values have unlike targets."""

from dataclasses import replace

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.features.base import TrainingData
from sweepwright.models.number_codes import LARGEST_CODE, NumberCodes

MOST_CELLS = 2_000_000


def find_codes(training: TrainingData) -> NumberCodes | None:
    """The numeric columns with the most evidence of being codes, if any has enough."""
    indices = [index for index in training.free_numbers if index != training.time]
    if not indices or training.y is None:
        return None
    rows = sample_rows(len(training.rows), max(1000, MOST_CELLS // max(len(indices), 40)))
    values, signals = training.rows.values[rows], training.signals[rows]
    evidence = np.array([_roughness(values[:, index], signals) for index in indices])
    best = np.argsort(-evidence, kind="stable")[: PREPROCESSING.paired_columns]
    chosen = [indices[place] for place in best if evidence[place] > PREPROCESSING.code_evidence]
    levels = [np.unique(_whole(training.rows.values[:, index])) for index in chosen]
    return NumberCodes(np.array(chosen), levels) if chosen else None


def with_codes(training: TrainingData, codes: NumberCodes) -> TrainingData:
    """The training data with the codes as further categorical columns."""
    schema = codes.extended(training.schema)
    added = range(len(training.schema.columns), len(schema.columns))
    chosen = training.chosen and training.chosen | frozenset(added)
    return replace(training, schema=schema, rows=codes.transform(training.rows), chosen=chosen)


def _whole(values: Array) -> Array:
    return values[(values == np.floor(values)) & (np.abs(values) < LARGEST_CODE)]


def _roughness(values: Array, signals: Array) -> float:
    """By how many standard errors each value's mean target is off the line between its
    neighbours'."""
    is_present = ~np.isnan(values)
    values, signals = values[is_present], signals[is_present]
    if len(_whole(values)) < len(values):
        return 0.0
    _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
    if not 3 < len(counts) <= len(values) / 4:
        return 0.0
    means = np.column_stack([np.bincount(levels, signal) / counts for signal in signals.T])
    bends = means[1:-1] - (means[:-2] + means[2:]) / 2
    precision = 1 / (1 / counts[1:-1] + (1 / counts[:-2] + 1 / counts[2:]) / 4)
    spreads = means[1:-1] - np.average(means[1:-1], axis=0, weights=precision)
    bent, spread = (precision @ (part**2).sum(axis=1) for part in (bends, spreads))
    if bent < PREPROCESSING.code_jaggedness * spread:  # a smooth curve bends too, but little
        return 0.0
    ratio = bent / len(bends) / (signals.var(axis=0).sum() + 1e-300)
    return float((ratio - 1) * np.sqrt(len(bends) / 4))
