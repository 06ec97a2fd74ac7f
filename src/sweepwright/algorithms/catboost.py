"""Gradient-boosted symmetric trees by CatBoost, on encoded columns so that they convert to ONNX."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from sweepwright.algorithms.base import EarlyStopping, Family, Fit, FitRequest, stopped_fit
from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer
from sweepwright.core.trial import Params
from sweepwright.models.predictors.base import link
from sweepwright.models.predictors.catboost import CatBoostTrees
from sweepwright.tuning.space import COUNT, NOT_NEGATIVE, POSITIVE, Hyperparameter, Range

CHECKS = 25


class _Deadline:
    def __init__(self, timer: Timer) -> None:
        self._timer = timer

    def after_iteration(self, info: Any) -> bool:
        return self._timer.left > 0.1 * self._timer.elapsed


def fit(params: Params, request: FitRequest) -> Fit:
    """Boosts until early stopping or the timer ends it, and keeps the best number of trees."""
    from catboost import CatBoost

    if request.monotone is not None and request.monotone.any():
        params = params | {"monotone_constraints": request.monotone.tolist()}
    model = CatBoost(
        params
        | {
            "iterations": request.rounds or params["iterations"],
            "loss_function": {0: "RMSE", 2: "Logloss"}.get(request.classes, "MultiClass"),
            "random_seed": request.seed,
            "thread_count": request.threads,
            "allow_writing_files": False,
            "allow_const_label": True,
            "logging_level": "Silent",
        }
    )
    validation = (
        {"eval_set": (request.valid.x, request.valid.y), "early_stopping_rounds": 50}
        if request.valid
        else {}
    )
    deadline = _Deadline(request.timer)
    x, y, weight = _with_every_class(request)
    model.fit(
        x,
        y,
        sample_weight=weight,
        use_best_model=False,
        callbacks=[deadline],
        **validation,
    )
    cut_short, stopping = not deadline.after_iteration(None), None
    if request.valid:
        stopping, period = EarlyStopping(request), max(1, model.tree_count_ // CHECKS)
        stages = model.staged_predict(request.valid.x, eval_period=period, thread_count=1)
        for stage, scores in enumerate(stages, 1):
            trees = min(stage * period, model.tree_count_)
            stopping.improved(trees, link(scores.reshape(len(scores), -1), request.classes))
        model.shrink(stopping.round)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.cbm"
        model.save_model(str(path))
        fitted = CatBoostTrees(path.read_bytes(), request.classes, model.tree_count_ * 0.005)
    return stopped_fit(fitted, stopping, cut_short)


def _with_every_class(request: FitRequest) -> tuple[Array, Array, Array]:
    """CatBoost cannot predict a class that it never saw, so each gets a row of next to no
    weight."""
    x, y = request.train.x, request.train.y
    absent = np.setdiff1d(np.arange(request.classes), y)
    weight = np.ones(len(y)) if request.train.weight is None else request.train.weight
    return (
        np.vstack([x, x[absent * 0]]),
        np.r_[y, absent],
        np.r_[weight, np.full(len(absent), 1e-6)],
    )


FAMILY = Family(
    "catboost",
    fit,
    {
        "depth": Hyperparameter(6, Range(1, 16, integer=True), Range(4, 8, integer=True)),
        "learning_rate": Hyperparameter(0.08, POSITIVE, Range(0.02, 0.2, log=True)),
        "l2_leaf_reg": Hyperparameter(3.0, NOT_NEGATIVE, Range(0.1, 10, log=True)),
        "iterations": Hyperparameter(1000, COUNT),
    },
    searched_steps={"engineered": ("none", "all")},
    takes_monotone=True,
    extra="catboost",
)
