"""Gradient-boosted trees by XGBoost."""

from sweepwright.algorithms.base import (
    TREE_STEPS,
    EarlyStopping,
    Family,
    Fit,
    FitRequest,
    stopped_fit,
)
from sweepwright.core.trial import Params
from sweepwright.models.predictors.base import as_columns
from sweepwright.models.predictors.xgboost import XGBoostTrees
from sweepwright.tuning.space import COUNT, NOT_NEGATIVE, POSITIVE, SHARE, Hyperparameter, Range


def fit(params: Params, request: FitRequest) -> Fit:
    """Boosts round by round, with early stopping, and keeps the trees up to the best round."""
    import xgboost

    options = {name: value for name, value in params.items() if name != "n_estimators"}
    objective = {0: "reg:squarederror", 2: "binary:logistic"}.get(request.classes, "multi:softprob")
    options |= {"objective": objective, "seed": request.seed, "nthread": 1, "verbosity": 0}
    if request.classes > 2:
        options |= {"num_class": request.classes, "base_score": 0.5}
    if request.monotone is not None:
        options["monotone_constraints"] = tuple(request.monotone.tolist())
    train = xgboost.QuantileDMatrix(
        request.train.x, request.train.y, weight=request.train.weight, nthread=1
    )
    valid = [xgboost.DMatrix(request.valid.x, nthread=1)] if request.valid else []
    booster = xgboost.Booster(options, [train, *valid])
    stopping = EarlyStopping(request) if valid else None
    for done in range(1, (request.rounds or params["n_estimators"]) + 1):
        booster.update(train, done - 1)
        if stopping:
            stopping.improved(done, as_columns(booster.predict(valid[0]), request.classes))
        if request.timer.expired or (
            stopping and done - stopping.round > max(16, 1.2 / params["learning_rate"])
        ):
            break
    best = stopping.round if stopping else done
    work = best * request.outputs * params["max_depth"] * 0.005
    model = XGBoostTrees(
        bytes(booster[:best].save_raw()), request.classes, request.train.x.shape[1], work
    )
    return stopped_fit(model, stopping, request.timer.expired)


FAMILY = Family(
    "xgboost",
    fit,
    {
        "max_depth": Hyperparameter(6, COUNT, Range(2, 10, integer=True)),
        "learning_rate": Hyperparameter(0.08, POSITIVE, Range(0.02, 0.2, log=True)),
        "min_child_weight": Hyperparameter(1.0, NOT_NEGATIVE, Range(0.01, 10, log=True)),
        "colsample_bytree": Hyperparameter(0.8, SHARE, Range(0.3, 1.0)),
        "subsample": Hyperparameter(0.85, SHARE, Range(0.6, 1.0)),
        "reg_lambda": Hyperparameter(1.0, NOT_NEGATIVE, Range(0.01, 30, log=True)),
        "n_estimators": Hyperparameter(1000, COUNT),
    },
    steps=TREE_STEPS,
    searched_steps={"engineered": ("none", "all")},
    takes_missing=True,
    takes_monotone=True,
    extra="xgboost",
)
