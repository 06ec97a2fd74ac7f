"""Keeps only the raw columns of a wide table that go most with the target."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sweepwright.core.arrays import sample_rows
from sweepwright.features.base import Lesson

KEPT_COLUMNS = 64
BINS = 6
MOST_CELLS = 4_000_000


def screened(lesson: Lesson) -> Lesson:
    """Ranks columns by how far the target's mean differs between their bins, beyond chance."""
    width = len(lesson.schema.columns)
    if width <= KEPT_COLUMNS or lesson.y is None:
        return lesson
    rows = sample_rows(len(lesson.rows), max(500, MOST_CELLS // width))
    values, signals = lesson.rows.values[rows], lesson.signals[rows]
    signals = (signals - signals.mean(axis=0)) / (signals.std(axis=0) + 1e-12)
    # Missing values sort last and compare false, so they share the lowest bin.
    edges = np.sort(values, axis=0)[np.arange(1, BINS) * len(rows) // BINS]
    bins = sum((values > edge).astype(np.int8) + (values >= edge) for edge in edges)
    evidence = np.zeros(width)
    for number in range(2 * BINS - 1):
        inside = np.equal(bins, number).astype(np.float32)
        counts = inside.sum(axis=0)
        evidence += ((signals.T @ inside) ** 2).mean(axis=0) / np.maximum(counts, 1) - (counts > 0)
    return replace(
        lesson, chosen=frozenset(np.argsort(-evidence, kind="stable")[:KEPT_COLUMNS].tolist())
    )


SCREENINGS: dict[str, Callable[[Lesson], Lesson]] = {
    "none": lambda lesson: lesson,
    "useful": screened,
}
