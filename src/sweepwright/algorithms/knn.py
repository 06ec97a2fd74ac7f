"""Nearest neighbours. The model holds the training rows, so it runs only when named."""

import numpy as np

from sweepwright.algorithms.base import SCALED_STEPS, Family, Fit, FitRequest
from sweepwright.core.trial import Params
from sweepwright.models.predictors.neighbours import Neighbours
from sweepwright.tuning.space import COUNT, Hyperparameter, Range, one_of


def fit(params: Params, request: FitRequest) -> Fit:
    """Stores the training rows, with what a vote among them needs."""
    x, y = request.train.x, request.train.y
    lengths = (x.astype(float) ** 2).sum(axis=1)
    lengths += np.linspace(1, 2, len(x)) * 1e-7 * (lengths.mean() or 1)
    targets = y[:, None] == np.arange(request.classes) if request.classes else y[:, None]
    weight = np.ones(len(y)) if request.train.weight is None else request.train.weight
    count, by_distance = min(params["n_neighbors"], len(y)), params["weights"] == "distance"
    return Fit(Neighbours(x, lengths, targets.astype(np.float32), weight, count, by_distance))


FAMILY = Family(
    "knn",
    fit,
    {
        "n_neighbors": Hyperparameter(10, COUNT, Range(1, 100, log=True, integer=True)),
        "weights": one_of("distance", "uniform"),
    },
    steps=SCALED_STEPS,
    searched_steps={"scaling": ("standard", "robust", "min_max")},
    first_rows=20_000,
)
