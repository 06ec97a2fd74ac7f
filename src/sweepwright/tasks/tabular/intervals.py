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
    """A spread with the same width for every row."""
    return Spread(None, np.empty(0, int), Conformal.of(np.abs(residuals)), UNCERTAINTY.least_spread)


def learn_spread(values: Array, residuals: Array) -> Spread:
    """A spread that follows the raw columns' `values`, or an even one if there is too little."""
    errors = np.abs(residuals)
    if len(errors) < UNCERTAINTY.least_rows_for_a_spread or not values.shape[1] or not errors.any():
        return even_spread(residuals)
    most_rows = max(2500, MOST_CELLS // min(values.shape[1] + 10, MOST_COLUMNS))
    rows = sample_rows(len(errors), most_rows)
    values, errors = values[rows], errors[rows]
    sizes = np.minimum(errors / errors.mean(), 6)
    indices = _most_correlated(values, sizes)
    x = values[:, indices].astype(np.float32)

    def fit(chosen: Array | slice) -> LightGBMTrees:
        request = FitRequest(Samples(x[chosen], sizes[chosen]))
        return lightgbm.fit(lightgbm.FAMILY.with_defaults(_SETTINGS), request).predictor

    # Cross-fitted: each half is calibrated by trees that never saw it.
    halves = np.array_split(np.random.default_rng(0).permutation(len(x)), 2)
    ratios = [
        errors[held] / _floored(fit(train).predict(x[held]))
        for held, train in (halves, halves[::-1])
    ]
    trees = fit(slice(None))
    return Spread(trees, indices, Conformal.of(np.concatenate(ratios)), UNCERTAINTY.least_spread)


def _most_correlated(values: Array, sizes: Array) -> Array:
    """The indices of the columns that correlate most with the errors' sizes."""
    filled = np.nan_to_num(values)
    covariances = (sizes - sizes.mean()) @ (filled - filled.mean(axis=0))
    strengths = np.abs(covariances) / (filled.std(axis=0) + 1e-12)
    return np.sort(np.argsort(-strengths)[:MOST_COLUMNS])


def _floored(predicted: Array) -> Array:
    return np.maximum(predicted[:, 0], UNCERTAINTY.least_spread)
