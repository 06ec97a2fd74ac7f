"""Fits any estimator with scikit-learn's interface, the user's own among them."""

from typing import Any

import numpy as np

from sweepwright.algorithms.base import Fit, FitRequest
from sweepwright.core.arrays import Array
from sweepwright.models.predictors.wrapped import WrappedEstimator, estimator_input


def fit_estimator(
    estimator: Any,
    request: FitRequest,
    work: float = 10.0,
    kind: type[WrappedEstimator] = WrappedEstimator,
    weight_argument: str = "sample_weight",
    **options: Any,
) -> Fit:
    """Fits an estimator with scikit-learn's interface, and wraps it as a predictor.

    Parameters
    ----------
    work : roughly the microseconds that it takes to predict a row.
    kind : the class to wrap it in.
    weight_argument : what its `fit` calls the row weights.
    options : passed on to the estimator's `fit`.
    """
    seen: Array = np.empty(0)
    y = request.train.y
    if request.classes:
        seen, y = np.unique(y, return_inverse=True)
    if request.train.weight is not None:
        options[weight_argument] = request.train.weight
    x = estimator_input(request.train.x)
    estimator.fit(x, y, **options)
    return Fit(kind(estimator, request.classes, seen, x.shape[1], work))
