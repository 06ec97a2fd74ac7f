"""Fits prediction intervals to out-of-fold errors."""

import numpy as np

from sweepwright.algorithms import lightgbm
from sweepwright.algorithms.base import FitRequest, Samples
from sweepwright.config.tuned.ensemble import UNCERTAINTY
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.models.intervals import Conformal
from sweepwright.models.predictors.lightgbm import LightGBMTrees
from sweepwright.tasks.tabular.spread import Spread

MOST_CELLS = 150_000
MOST_COLUMNS = 60
_SETTINGS = {
    "num_leaves": 8,
    "learning_rate": 0.12,
    "n_estimators": 25,
    "min_child_samples": 30,
    "max_bin": 31,
}


def even_spread(residuals: Array) -> Spread:
    """The same width for every row."""
    return Spread(None, np.empty(0, int), Conformal.of(np.abs(residuals)), UNCERTAINTY.least_spread)


def learn_spread(values: Array, residuals: Array) -> Spread:
    errors = np.abs(residuals)
    if len(errors) < UNCERTAINTY.least_rows_for_a_spread or not values.shape[1] or not errors.any():
        return even_spread(residuals)
    rows = sample_rows(
        len(errors), max(2500, MOST_CELLS // min(values.shape[1] + 10, MOST_COLUMNS))
    )
    values, errors = values[rows], errors[rows]
    sizes = np.minimum(errors / errors.mean(), 6)
    filled = np.nan_to_num(values)
    links = np.abs((sizes - sizes.mean()) @ (filled - filled.mean(axis=0))) / (
        filled.std(axis=0) + 1e-12
    )
    indices = np.sort(np.argsort(-links)[:MOST_COLUMNS])
    x = values[:, indices].astype(np.float32)

    def fit(chosen: Array | slice) -> LightGBMTrees:
        return lightgbm.fit(
            lightgbm.FAMILY.with_defaults(_SETTINGS), FitRequest(Samples(x[chosen], sizes[chosen]))
        ).predictor

    # Each half is calibrated by trees that never saw it.
    halves = np.array_split(np.random.default_rng(0).permutation(len(x)), 2)
    ratios = [errors[a] / _floored(fit(b).predict(x[a])) for a, b in (halves, halves[::-1])]
    return Spread(
        fit(slice(None)), indices, Conformal.of(np.concatenate(ratios)), UNCERTAINTY.least_spread
    )


def _floored(predicted: Array) -> Array:
    return np.maximum(predicted[:, 0], UNCERTAINTY.least_spread)
