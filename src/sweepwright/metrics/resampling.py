"""The uncertainty of a score, by the bootstrap."""

import math

import numpy as np

from sweepwright.config.tuned.ensemble import UNCERTAINTY
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.metrics.scorer import Scorer

MOST_RESAMPLED_CELLS = 10_000
Z_95 = 1.96


def deviations(scorer: Scorer, contenders: list[Array]) -> Array:
    """How each contender's score varies by chance, with a row for each paired resample.

    The spread of a column, or of the difference of two, is its standard error. Any threshold must
    be in the predictions already.
    """
    rows = _rows_to_resample(scorer, contenders[0].shape[1])
    sample, generator = scorer.take(rows), np.random.default_rng(0)
    contenders = [predictions[rows] for predictions in contenders]
    owners = sample.owners(least=3)
    count = owners.max() + 1
    draws = []
    for _ in range(UNCERTAINTY.resamples):
        copies = np.bincount(generator.integers(count, size=count), minlength=count)[owners]
        drawn = np.repeat(np.arange(len(rows)), copies)
        judge = sample.take(drawn)
        draws.append([score_or_nan(judge, predictions[drawn]) for predictions in contenders])
    usable = np.array(
        [draw for draw in draws if np.isfinite(draw).all()] or [[0] * len(contenders)]
    )

    # The sample may hold only some of the table's independent rows or groups.
    if scorer.groups is None or count == len(rows):
        full_count = len(scorer)
    else:
        full_count = len(np.unique(scorer.groups))
    return (usable - usable.mean(axis=0)) * np.sqrt(count / full_count)


def margin_of(scorer: Scorer, standard_error: float) -> float:
    """Half the width of a 95% interval. Even a perfect score leaves room for one mistake."""
    floor = 1 / len(scorer) if scorer.metric.bounds == (0, 1) else 0
    return max(Z_95 * float(standard_error), floor)


def score_or_nan(scorer: Scorer, predictions: Array) -> float:
    """The score of predictions that hold any threshold already."""
    try:
        return scorer.score(predictions, np.ones(predictions.shape[1]))
    except Exception:  # a user's own metric may refuse a resample, such as one that lacks a class
        return math.nan


def _rows_to_resample(scorer: Scorer, outputs: int) -> Array:
    if scorer.metric.reads == "numbers" or scorer.metric.name == "log_loss":
        return sample_rows(len(scorer), 2 * MOST_RESAMPLED_CELLS)  # cheap, and heavy-tailed
    return sample_rows(len(scorer), max(1000, MOST_RESAMPLED_CELLS // outputs))
