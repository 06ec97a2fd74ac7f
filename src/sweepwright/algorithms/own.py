"""Makes an algorithm of the user's own class or estimator."""

import copy
from typing import Any

from sklearn.base import clone

from sweepwright.algorithms.base import SCALED_STEPS, Family, Fit, FitRequest
from sweepwright.algorithms.wrapped import fit_estimator
from sweepwright.config.own_estimators import own_estimator, own_source, source_key, takes_frame
from sweepwright.core.errors import InputError, unknown
from sweepwright.core.imports import parameters_of
from sweepwright.core.trial import Params


def own_family(name: str, given: Params) -> tuple[Family, Params]:
    """The family for an entry of `algorithms`, and the entry's hyperparameters."""
    estimator = own_estimator(name, given)
    if not all(hasattr(estimator, method) for method in ("fit", "predict")):
        raise InputError(
            f"algorithms.{name}: {own_source(name, given)} needs the methods fit and predict."
        )
    accepted, takes_any = _accepted_by(estimator)
    ours = {source_key(name, given), *({"frame"} - accepted)}
    params = {key: value for key, value in given.items() if key not in ours}
    for key in params:
        if key not in accepted and not takes_any:
            raise unknown(f"hyperparameter of {name}", key, sorted(accepted))
    weight_argument, is_framed = _weight_argument(estimator), takes_frame(name, given)

    def fit(params: Params, request: FitRequest) -> Fit:
        fresh = _fresh(estimator, params, request.seed)
        return fit_estimator(fresh, request, weight_argument=weight_argument or "sample_weight")

    family = Family(
        name,
        fit,
        {},
        {} if is_framed else SCALED_STEPS,
        takes_weights=weight_argument is not None,
        is_own=True,
        takes_frame=is_framed,
    )
    return family, params


def _accepted_by(estimator: Any) -> tuple[set[str], bool]:
    """The names of its hyperparameters, and whether it takes any others too."""
    if not isinstance(estimator, type):
        return set(estimator.get_params() if hasattr(estimator, "get_params") else ()), False
    arguments = parameters_of(estimator)
    return set(arguments), any(each.kind is each.VAR_KEYWORD for each in arguments.values())


def _fresh(estimator: Any, params: Params, seed: int) -> Any:
    """An unfitted estimator with these hyperparameters, seeded wherever the user has not."""
    if isinstance(estimator, type):
        is_seeded = "random_state" in parameters_of(estimator)
        return estimator(**({"random_state": seed} if is_seeded else {}) | params)
    if not hasattr(estimator, "get_params"):
        return copy.deepcopy(estimator)
    seeds = {
        key: seed
        for key, value in estimator.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    }
    return clone(estimator).set_params(**seeds | clone(params, safe=False))


def _weight_argument(estimator: Any) -> str | None:
    """What its `fit` calls row weights, if it takes any. A pipeline hands them to its last step."""
    if not isinstance(estimator, type) and hasattr(estimator, "named_steps"):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    arguments = parameters_of(estimator.fit).values()
    takes = any(each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in arguments)
    return "sample_weight" if takes else None
