"""Rules that stop a weak trial after its first folds.

A rule is fixed when its trial is proposed, so the verdict does not depend on what finishes first.
"""

import statistics
from collections.abc import Callable, Sequence

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.ensemble.calibration import calibrate
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.metrics.builtin import Metric

Rule = Callable[[list[Array], list[float]], bool]
"""From the predictions and scores of the folds so far: whether to stop."""
LEAST_FOR_A_MEDIAN = 5
LEAST_FOR_A_RACE = 3
TRIAL_WEIGHT = 0.15
# A small table has time to spare and noisy folds, so it takes more to stop a trial there.
STANDARD_ERRORS = {"small": 1.5, "large": 0.75}


def never(predictions: list[Array], scores: list[float]) -> bool:
    return False


def median_rule(metric: Metric, history: Sequence[list[float]]) -> Rule:
    """Stops a trial that is behind the median completed trial on the same folds."""
    others = list(history)

    def is_weak(predictions: list[Array], scores: list[float]) -> bool:
        median = statistics.median(sum(other[: len(scores)]) for other in others)
        return metric.as_loss(sum(scores)) > metric.as_loss(median)

    return is_weak if len(others) >= LEAST_FOR_A_MEDIAN else never


def race_rule(library: ModelLibrary) -> Rule:
    """Stops a trial that makes the ensemble clearly worse. A weak but different one runs on."""
    scorer = library.scorer
    if scorer is None or len(library.entries) < LEAST_FOR_A_RACE:
        return never
    doubt = STANDARD_ERRORS["small" if library.is_noisy else "large"]
    average = scorer.values(library.averaged(library.weights))

    def is_weak(predictions: list[Array], scores: list[float]) -> bool:
        joined = np.vstack(predictions)
        seen, current = scorer.take(slice(len(joined))), average[: len(joined)]
        if scorer.metric.loss == "log":
            joined = calibrate(joined, seen.truth, seen.weight).apply(joined)
        changes = seen.losses(
            current + TRIAL_WEIGHT * (seen.values(joined) - current)
        ) - seen.losses(current)
        return bool(changes.mean() > doubt * changes.std() / np.sqrt(len(changes)))

    return is_weak
