"""Least squares in closed form, its regularised kinds, and logistic regression."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np

from sweepwright.algorithms.base import SCALED_STEPS, Family, Fit, FitRequest
from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.arrays import Array, thinned
from sweepwright.core.trial import Params
from sweepwright.models.predictors.dense import Dense, products
from sweepwright.tuning.space import NOT_NEGATIVE, Hyperparameter, Range, choice

MOST_PRODUCT_CELLS = 20_000_000
# The score of a class that has no training row in this fold.
ABSENT = -12.0


def fit(params: Params, request: FitRequest) -> Fit:
    """Fits least squares or logistic regression, with polynomial terms if `degree` is above 1."""
    terms = _terms(request, params["degree"]) if params["degree"] > 1 else None
    x = request.train.x if terms is None else products(request.train.x, terms)
    solve = _logistic if request.classes else _least_squares
    weights, biases = solve(x, params, request)
    if request.monotone is not None:
        # A column whose weight has the wrong sign is left out, until none has.
        signs = np.pad(request.monotone, (0, len(weights) - len(request.monotone)))
        is_kept = np.ones(len(weights), bool)
        while (is_wrong := weights[:, 0] * signs < 0).any():
            is_kept &= ~is_wrong
            weights, biases = solve(x * is_kept, params, request)
            weights = weights * is_kept[:, None]
    return Fit(Dense([weights.astype(float)], [biases.astype(float)], request.classes, terms=terms))


def _least_squares(x: Array, params: Params, request: FitRequest) -> tuple[Array, Array]:
    from sklearn.linear_model import ElasticNet, Ridge

    alpha, y, weight = params["alpha"], request.train.y, request.train.weight
    if alpha and params["l1_ratio"]:
        model = ElasticNet(alpha=alpha / len(x), l1_ratio=params["l1_ratio"], max_iter=300)
    else:
        # A trace of ridge settles columns that depend on each other, as one-hot columns do.
        model = Ridge(alpha=max(alpha, 1e-9))
    model.fit(x.astype(float), y, sample_weight=weight)
    return model.coef_.reshape(-1, 1), np.atleast_1d(model.intercept_)


def _logistic(x: Array, params: Params, request: FitRequest) -> tuple[Array, Array]:
    from sklearn.linear_model import LogisticRegression

    weights, biases = np.zeros((x.shape[1], request.classes)), np.full(request.classes, ABSENT)
    seen = np.unique(request.train.y)
    biases[seen] = 0
    if len(seen) > 1:
        model = LogisticRegression(
            C=1 / max(params["alpha"], 1e-6),
            l1_ratio=params["l1_ratio"],
            solver="saga" if params["l1_ratio"] else "lbfgs",
            max_iter=25 if request.paced else 100,
            warm_start=True,
            random_state=request.seed,
        )
        for _ in range(4):  # in stages, so that the timer can stop it
            model.fit(x, request.train.y, sample_weight=request.train.weight)
            has_converged = model.n_iter_.max() < model.max_iter
            if has_converged or request.timer.left < request.timer.elapsed / 2:
                break
        scored = seen[-len(model.coef_) :]
        weights[:, scored], biases[scored] = model.coef_.T, model.intercept_
    if request.classes == 2:
        return weights[:, 1:] - weights[:, :1], biases[1:] - biases[:1]
    return weights, biases


def _terms(request: FitRequest, degree: int) -> Array:
    """Every column, and the products of as many of the most correlated ones as are affordable."""
    x, y = thinned(request.train.x, 10_000), thinned(request.train.y, 10_000)
    strength = np.abs((y - y.mean()) @ (x - x.mean(axis=0))) / (x.std(axis=0) + 1e-12)
    affordable = min(
        TRAINING.most_products, max(degree + 1, MOST_PRODUCT_CELLS // len(request.train.x))
    )
    count = max(
        n for n in range(1, min(x.shape[1], 40) + 1) if comb(n + degree, degree) <= affordable
    )
    strongest = np.argsort(-strength, kind="stable")
    if request.monotone is not None:  # a product could turn such a column's effect round
        strongest = strongest[request.monotone[strongest] == 0]
    chosen = np.sort(strongest[:count]).tolist()
    terms = [(index,) for index in range(x.shape[1])]
    higher = [
        t for power in range(2, degree + 1) for t in combinations_with_replacement(chosen, power)
    ]
    return np.array([[*term, *[-1] * (degree - len(term))] for term in [*terms, *higher]])


FAMILY = Family(
    "linear",
    fit,
    {
        "alpha": Hyperparameter(0.01, NOT_NEGATIVE, Range(0.01, 300, log=True)),
        "degree": Hyperparameter(1, Range(1, 10, integer=True), choice(1, 2)),
        "l1_ratio": Hyperparameter(0.0, Range(0, 1)),
    },
    steps=SCALED_STEPS,
    searched_steps={
        "screening": ("none", "useful"),
        "numbers": ("plain", "codes"),
        "scaling": ("standard", "robust", "log"),
        "expansion": ("none", "piecewise"),
        "engineered": ("none", "crosses"),
        "target_transform": ("none", "log", "sqrt"),
    },
    takes_monotone=True,
)
