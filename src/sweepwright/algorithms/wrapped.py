"""Fits any estimator with scikit-learn's interface, the user's own among them."""

import inspect
from typing import Any

import numpy as np

from sweepwright.algorithms.base import SCALED_STEPS, Family, Fit, FitRequest
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, unknown
from sweepwright.core.imports import import_object
from sweepwright.core.trial import Params
from sweepwright.models.predictors.wrapped import WrappedEstimator


def fit_estimator(
    estimator: Any,
    request: FitRequest,
    work: float = 10.0,
    kind: type[WrappedEstimator] = WrappedEstimator,
    **options: Any,
) -> Fit:
    """Fits an estimator with scikit-learn's interface, and wraps it as a predictor.

    Parameters
    ----------
    work : roughly the microseconds that it takes to predict a row.
    kind : the class to wrap it in.
    options : passed on to the estimator's `fit`.
    """
    seen: Array = np.empty(0)
    y = request.train.y
    if request.classes:
        seen, y = np.unique(y, return_inverse=True)
    if request.train.weight is not None:
        options["sample_weight"] = request.train.weight
    estimator.fit(request.train.x.astype(float), y, **options)
    return Fit(kind(estimator, request.classes, seen, request.train.x.shape[1], work))


def own_family(name: str, path: str, given: list[str]) -> Family:
    """The family for a class that the user names by its import path."""
    kind = import_object(path)
    if not all(hasattr(kind, method) for method in ("fit", "predict")):
        raise InputError(f"algorithms.{name}.class: {path} needs the methods fit and predict.")
    accepted = inspect.signature(kind).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in given:
            if key not in accepted:
                raise unknown(f"hyperparameter of {name}", key, accepted)

    def fit(params: Params, request: FitRequest) -> Fit:
        seeded = {"random_state": request.seed} if "random_state" in accepted_names else {}
        return fit_estimator(kind(**seeded | params), request)

    accepted_names = set(accepted)
    fit_arguments = inspect.signature(kind.fit).parameters.values()
    takes_weights = any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in fit_arguments)
    return Family(name, fit, {}, SCALED_STEPS, takes_weights=takes_weights, is_own=True)
