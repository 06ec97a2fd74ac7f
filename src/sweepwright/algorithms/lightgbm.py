"""Gradient-boosted trees by LightGBM."""

import math
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from sweepwright.algorithms.base import (
    TREE_STEPS,
    EarlyStopping,
    Family,
    Fit,
    FitRequest,
    stopped_fit,
)
from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer
from sweepwright.core.trial import Params
from sweepwright.models.predictors.base import as_columns
from sweepwright.models.predictors.lightgbm import LightGBMTrees
from sweepwright.tuning.space import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    SHARE,
    Hyperparameter,
    Range,
    one_of,
)

# Draws of the columns, in sets that cover them all, that must give no split before a fit ends.
EMPTY_DRAWS = 20
# Lines of the text format that predicting does not read.
_STATISTICS = ("split_gain", "leaf_weight", "leaf_count", "internal_", "tree_sizes")


def fit(params: Params, request: FitRequest) -> Fit:
    """Boosts round by round, with early stopping. A paced fit may raise its learning rate."""
    import lightgbm

    options = _options(params, request)
    train = lightgbm.Dataset(
        request.train.x, request.train.y, weight=request.train.weight, params=options
    )
    booster = lightgbm.Booster(options, train)
    stopping, rate = None, params["learning_rate"]
    if request.valid:
        stopping = EarlyStopping(request)
        booster.add_valid(
            lightgbm.Dataset(request.valid.x, request.valid.y, reference=train, params=options),
            "valid",
        )

    def check(predicted: Array, _: Any) -> tuple[str, float, bool]:
        assert stopping is not None
        stopping.improved(done, as_columns(predicted, request.classes))
        return "", 0.0, False

    rounds, boosting = request.rounds or params["n_estimators"], Timer()
    draws = math.ceil(EMPTY_DRAWS / params["colsample_bytree"])
    for _ in range(rounds):
        # `update` is true when its sample of rows and columns gave no split. The next one may.
        is_spent = all(booster.update() and not request.timer.expired for _ in range(draws))
        done = booster.current_iteration()
        is_finished = is_spent or done >= rounds
        is_late = request.timer.left < 0.08 * boosting.elapsed
        is_check_due = done % TRAINING.rounds_between_checks == 0 or done == 1
        if stopping and (is_check_due or is_finished or is_late):
            booster.eval_valid(check)
            is_finished |= done - stopping.round > max(16, 1.2 / rate, 0.2 * stopping.round)
        if is_finished or is_late:
            break
        if request.paced and done in (3, 16):
            # Where too few rounds would fit in the time, each must do more.
            affordable = min(rounds, done * request.timer.left / boosting.elapsed)
            rate = max(params["learning_rate"], min(0.25, TRAINING.travel / affordable))
            booster.reset_parameter({"learning_rate": rate})
    best = stopping.round if stopping else done
    lines = booster.model_to_string(best).splitlines()
    text = "\n".join(line for line in lines if not line.startswith(_STATISTICS))
    work = best * request.outputs * math.log2(params["num_leaves"] + 1) * 0.005
    model = LightGBMTrees(zlib.compress(text.encode() + b"\n", 1), request.classes, work)
    fitted = stopped_fit(model, stopping, cut_short=not is_finished)
    return replace(fitted, rounds=best, adapted={"learning_rate": (params["learning_rate"], rate)})


def _options(params: Params, request: FitRequest) -> Params:
    objective = {0: "regression", 2: "binary"}.get(request.classes, "multiclass")
    if request.loss in ("absolute", "relative"):
        objective = "huber"
    options = {name: value for name, value in params.items() if name != "n_estimators"}
    if options["min_child_samples"] == "auto":
        options["min_child_samples"] = int(np.clip(len(request.train.y) // 30, 1, 20))
    if request.monotone is not None:
        options["monotone_constraints"] = request.monotone.tolist()
    return options | {
        "objective": options.get("objective", objective),
        "alpha": 0.2,
        "num_class": request.outputs,
        "subsample_freq": int(params["subsample"] < 1 and len(request.train.y) >= 20),
        "min_data_in_bin": 1,
        "bin_construct_sample_cnt": 20_000,
        "feature_pre_filter": False,
        "metric": "None",
        "seed": request.seed,
        "num_threads": request.threads,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }


FAMILY = Family(
    "lightgbm",
    fit,
    {
        "num_leaves": Hyperparameter(
            31, Range(2, 131072, integer=True), Range(3, 200, log=True, integer=True)
        ),
        "learning_rate": Hyperparameter(0.06, POSITIVE, Range(0.02, 0.12, log=True)),
        "min_child_samples": Hyperparameter(
            "auto", COUNT, Range(2, 64, log=True, integer=True), ("auto",)
        ),
        "colsample_bytree": Hyperparameter(0.7, SHARE, Range(0.2, 1.0)),
        "subsample": Hyperparameter(0.85, SHARE, Range(0.6, 1.0)),
        "reg_lambda": Hyperparameter(1.0, NOT_NEGATIVE, Range(0.01, 30, log=True)),
        "extra_trees": one_of(False, True),
        "reg_alpha": Hyperparameter(0.0, NOT_NEGATIVE),
        "max_depth": Hyperparameter(-1, COUNT, words=(-1,)),
        "max_bin": Hyperparameter(255, Range(2, 65535, integer=True)),
        "n_estimators": Hyperparameter(2000, COUNT),
    },
    steps=TREE_STEPS,
    searched_steps={
        "screening": ("none", "useful"),
        "numbers": ("plain", "codes"),
        "engineered": ("none", "pairs", "crosses", "all"),
        "expansion": ("none", "rotation"),
        "target_transform": ("none", "log", "sqrt"),
    },
    takes_missing=True,
    takes_monotone=True,
    most_classes=TRAINING.most_boosted_classes,
)
