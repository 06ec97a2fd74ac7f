"""Keeps only the raw columns of a wide table that go most with the target."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import sample_rows
from sweepwright.features.base import TrainingData

MOST_CELLS = 4_000_000


def screened(training: TrainingData) -> TrainingData:
    """The training data, with only the most telling columns chosen if the table is wide.

    Ranks columns by how far the target's mean differs between their bins, beyond chance.
    """
    width = len(training.schema.columns)
    if width <= PREPROCESSING.screened_columns or training.y is None:
        return training
    rows = sample_rows(len(training.rows), max(500, MOST_CELLS // width))
    values, signals = training.rows.values[rows], training.signals[rows]
    signals = (signals - signals.mean(axis=0)) / (signals.std(axis=0) + 1e-12)
    # Missing values sort last and compare false, so they share the lowest bin.
    bin_count = PREPROCESSING.screening_bins
    edges = np.sort(values, axis=0)[np.arange(1, bin_count) * len(rows) // bin_count]
    bins = sum((values > edge).astype(np.int8) + (values >= edge) for edge in edges)
    evidence = np.zeros(width)
    for number in range(2 * bin_count - 1):
        inside = np.equal(bins, number).astype(np.float32)
        counts = inside.sum(axis=0)
        evidence += ((signals.T @ inside) ** 2).mean(axis=0) / np.maximum(counts, 1) - (counts > 0)
    best = np.argsort(-evidence, kind="stable")[: PREPROCESSING.screened_columns]
    return replace(training, chosen=frozenset(best.tolist()))


SCREENINGS: dict[str, Callable[[TrainingData], TrainingData]] = {
    "none": lambda training: training,
    "useful": screened,
}
