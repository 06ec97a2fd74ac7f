"""Least squares that lean on a prior, for one problem or a stack of them."""

import numpy as np

from sweepwright.core.arrays import Array


def shrunk(grams: Array, moments: Array, prior: Array, precision: Array) -> Array:
    """The coefficients for X'X and X'y, drawn towards `prior` by the matrix `precision`."""
    unexplained = moments[..., None] - grams @ prior[..., None]
    return prior + np.linalg.solve(grams + precision, unexplained)[..., 0]


def quantile_regression(
    x: Array,
    y: Array,
    weight: Array,
    quantile: float,
    prior: Array,
    precision: Array,
    rounds: int,
    start: Array | None = None,
) -> Array:
    """By reweighted least squares. The errors should be of about size one."""
    coefficients = prior if start is None else start
    for _ in range(rounds):
        errors = y - x @ coefficients.astype(x.dtype)
        sides = np.where(errors > 0, quantile, 1 - quantile)
        weighted = x.T * (weight * sides / np.maximum(np.abs(errors), 0.05)).astype(x.dtype)
        coefficients = shrunk(weighted @ x, weighted @ y, prior, precision)
    return coefficients
