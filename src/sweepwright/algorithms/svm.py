"""Support vector machines. The model holds training rows, so it runs only when named."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sweepwright.algorithms.base import SCALED_STEPS, EarlyStopping, Family, Fit, FitRequest
from sweepwright.algorithms.wrapped import fit_estimator
from sweepwright.core.arrays import Array, softmax
from sweepwright.core.trial import Params
from sweepwright.models.predictors.wrapped import SupportVectorClassifier
from sweepwright.tuning.space import COUNT, NOT_NEGATIVE, POSITIVE, Hyperparameter, Range, one_of

SHARPNESSES: list[float] = np.geomspace(0.25, 8, 26).tolist()


def fit(params: Params, request: FitRequest) -> Fit:
    """Fits an SVR, or an SVC with the factor that turns its margins into probabilities."""
    from sklearn.svm import SVC, SVR

    work = request.train.x.size / 3000
    if not request.classes:
        return fit_estimator(SVR(**params), request, work)
    options = {name: value for name, value in params.items() if name != "epsilon"}
    model = fit_estimator(
        SVC(**options, decision_function_shape="ovo"), request, work, SupportVectorClassifier
    ).predictor
    scores = model.scores(request.valid.x) if request.valid else np.empty(0)
    sharpness, fitted = _choose_sharpness(
        request, lambda factor: softmax(scores * factor) @ model.placement
    )
    model.sharpness = sharpness
    return replace(fitted, predictor=model)


def _choose_sharpness(
    request: FitRequest, probabilities: Callable[[float], Array]
) -> tuple[float, Fit]:
    """Picks the factor that turns margins into logits, as a stopping round is picked."""
    if request.valid is None:
        return SHARPNESSES[min(request.rounds or 10, len(SHARPNESSES)) - 1], Fit(None)
    stopping = EarlyStopping(request)
    for number, factor in enumerate(SHARPNESSES, 1):
        stopping.improved(number, probabilities(factor))
        if number > stopping.round + 3:
            break
    return SHARPNESSES[stopping.round - 1], Fit(None, stopping.held_out, stopping.round)


FAMILY = Family(
    "svm",
    fit,
    {
        "C": Hyperparameter(1.0, POSITIVE, Range(0.1, 100, log=True)),
        "gamma": Hyperparameter("scale", POSITIVE, Range(1e-3, 1, log=True), ("scale", "auto")),
        "kernel": one_of("rbf", "linear", "poly", "sigmoid", searched=False),
        "degree": Hyperparameter(3, COUNT),
        "epsilon": Hyperparameter(0.1, NOT_NEGATIVE),
    },
    steps=SCALED_STEPS,
    first_rows=3000,
)
