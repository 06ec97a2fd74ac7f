"""A linear model, trained by gradient descent."""

import numpy as np

from sweepwright.algorithms.backprop import Network
from sweepwright.algorithms.base import Family, Fit, Job
from sweepwright.algorithms.descent import SHARED_SETTINGS, Descent, patience_setting
from sweepwright.algorithms.optimizers import OPTIMIZERS, SCHEDULES
from sweepwright.core.arrays import Array, thinned
from sweepwright.core.space import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    Params,
    Range,
    Setting,
    choice,
    one_of,
)


def fit(params: Params, job: Job) -> Fit:
    network = Network(
        [job.train.x.shape[1], job.outputs], job.classes, np.random.default_rng(job.seed)
    )
    if params["learning_rate"] == "auto":
        rate = 1 / _steepest_curvature(job.train.x)
        if params["optimizer"] == "adamw":  # its steps are in the coefficients' own units
            rate = 0.05 / (float(thinned(job.train.x, 5000).std(axis=0).max()) or 1)
        if params["batch_size"] != "full":
            rate *= 0.01 if params["optimizer"] == "momentum" else 0.1  # batches add noise
        params = params | {"learning_rate": rate}
    return Descent(network, params, job, keeps_best=False).run()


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
        "learning_rate": Setting("auto", POSITIVE, Range(1e-3, 0.3, log=True), ("auto",)),
        "epochs": Setting(500, COUNT, Range(30, 500, log=True, integer=True)),
        "batch_size": Setting("full", COUNT, choice("full", "auto"), ("full", "auto")),
        "optimizer": one_of(*OPTIMIZERS),
        "schedule": one_of(*SCHEDULES),
        "weight_decay": Setting(0.0, NOT_NEGATIVE),
        "patience": patience_setting(10),
        **SHARED_SETTINGS,
    },
    steps={"encoding": "one_hot", "scaling": "standard"},
)
