"""A linear model, trained by gradient descent."""

import numpy as np

from sweepwright.algorithms.backprop import Network
from sweepwright.algorithms.base import Family, Fit, FitRequest
from sweepwright.algorithms.descent import SHARED_HYPERPARAMETERS, Descent, patience_hyperparameter
from sweepwright.algorithms.optimizers import OPTIMIZERS, SCHEDULES
from sweepwright.core.arrays import Array, thinned
from sweepwright.core.trial import Params
from sweepwright.tuning.space import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    Hyperparameter,
    Range,
    choice,
    one_of,
)


def fit(params: Params, request: FitRequest) -> Fit:
    """Trains a linear model. An "auto" learning rate is worked out from the columns' scale."""
    network = Network(
        [request.train.x.shape[1], request.outputs],
        request.classes,
        np.random.default_rng(request.seed),
    )
    if params["learning_rate"] == "auto":
        rate = 1 / _steepest_curvature(request.train.x)
        if params["optimizer"] == "adamw":  # its steps are in the coefficients' own units
            rate = 0.05 / (float(thinned(request.train.x, 5000).std(axis=0).max()) or 1)
        if params["batch_size"] != "full":
            rate *= 0.01 if params["optimizer"] == "momentum" else 0.1  # batches add noise
        params = params | {"learning_rate": rate}
    return Descent(network, params, request, keeps_best=False).run()


def _steepest_curvature(x: Array) -> float:
    """The largest eigenvalue of the squared error's Hessian, by power iteration."""
    sample = thinned(x, 5000).astype(float)
    sample = np.hstack([sample, np.ones((len(sample), 1))])
    direction = np.random.default_rng(0).standard_normal(sample.shape[1])
    for _ in range(15):
        direction = sample.T @ (sample @ (direction / np.linalg.norm(direction))) / len(sample)
    return float(np.linalg.norm(direction))


FAMILY = Family(
    "gradient_descent",
    fit,
    {
        "learning_rate": Hyperparameter("auto", POSITIVE, Range(1e-3, 0.3, log=True), ("auto",)),
        "epochs": Hyperparameter(500, COUNT, Range(30, 500, log=True, integer=True)),
        "batch_size": Hyperparameter("full", COUNT, choice("full", "auto"), ("full", "auto")),
        "optimizer": one_of(*OPTIMIZERS),
        "schedule": one_of(*SCHEDULES),
        "weight_decay": Hyperparameter(0.0, NOT_NEGATIVE),
        "patience": patience_hyperparameter(10),
        **SHARED_HYPERPARAMETERS,
    },
    steps={"encoding": "one_hot", "scaling": "standard"},
)
