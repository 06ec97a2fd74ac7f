"""Fills missing values, and remembers where they were."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, thinned
from sweepwright.features.base import TrainingData
from sweepwright.models.steps import Impute, Step


def _impute(statistic: Callable[..., Array], x: Array, training: TrainingData) -> list[Step]:
    sample = thinned(x, PREPROCESSING.statistic_rows)
    missing = np.isnan(sample)
    fills = statistic(sample, axis=0)
    for index in np.flatnonzero(missing.any(axis=0)):
        present = sample[~missing[:, index], index]
        fills[index] = statistic(present) if len(present) else 0
    return [Impute(fills, np.flatnonzero(missing.sum(axis=0) >= max(3, 0.005 * len(sample))))]


IMPUTATIONS: dict[str, Callable[[Array, TrainingData], list[Step]]] = {
    "median": partial(_impute, np.median),
    "mean": partial(_impute, np.mean),
    "none": lambda x, training: [],
}
