"""Gradient-boosted trees by XGBoost."""

from functools import cached_property
from typing import Any

from sweepwright.algorithms.base import (
    TREE_STEPS,
    BestRound,
    Family,
    Fit,
    Job,
    as_columns,
    stopped_fit,
)
from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.space import COUNT, NOT_NEGATIVE, POSITIVE, SHARE, Params, Range, Setting
from sweepwright.core.storable import storable


@storable("predict.xgboost")
class XBoosted:
    """Holds XGBoost's own binary format, which its later versions read."""

    blob: bytes
    classes: int
    columns: int
    work: float

    @cached_property
    def booster(self) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.blob))

    def predict(self, x: Array) -> Array:
        return as_columns(self.booster.inplace_predict(x).astype(float), self.classes)

    def to_onnx(self, x: Tensor) -> Tensor:
        from onnxmltools import convert_xgboost
        from onnxmltools.convert.common.data_types import FloatTensorType

        model = convert_xgboost(
            self.booster, initial_types=[("x", FloatTensorType([None, self.columns]))]
        )
        return x.graph.embed(model, x)[-1].astype(float)

    def cost(self) -> float:
        return self.work


def fit(params: Params, job: Job) -> Fit:
    import xgboost

    options = {name: value for name, value in params.items() if name != "n_estimators"}
    options |= {
        "objective": {0: "reg:squarederror", 2: "binary:logistic"}.get(
            job.classes, "multi:softprob"
        ),
        "seed": job.seed,
        "nthread": 1,
        "verbosity": 0,
    } | ({"num_class": job.classes, "base_score": 0.5} if job.classes > 2 else {})
    train = xgboost.QuantileDMatrix(job.train.x, job.train.y, weight=job.train.weight, nthread=1)
    valid = [xgboost.DMatrix(job.valid.x, nthread=1)] if job.valid else []
    booster = xgboost.Booster(options, [train, *valid])
    watch = BestRound(job) if valid else None
    for done in range(1, (job.rounds or params["n_estimators"]) + 1):
        booster.update(train, done - 1)
        if watch:
            watch.improved(done, as_columns(booster.predict(valid[0]), job.classes))
        if job.clock.expired or (
            watch and done - watch.round > max(16, 1.2 / params["learning_rate"])
        ):
            break
    best = watch.round if watch else done
    work = best * job.outputs * params["max_depth"] * 0.005
    model = XBoosted(bytes(booster[:best].save_raw()), job.classes, job.train.x.shape[1], work)
    return stopped_fit(model, watch, job.clock.expired)


FAMILY = Family(
    "xgboost",
    fit,
    {
        "max_depth": Setting(6, COUNT, Range(2, 10, integer=True)),
        "learning_rate": Setting(0.08, POSITIVE, Range(0.02, 0.2, log=True)),
        "min_child_weight": Setting(1.0, NOT_NEGATIVE, Range(0.01, 10, log=True)),
        "colsample_bytree": Setting(0.8, SHARE, Range(0.3, 1.0)),
        "subsample": Setting(0.85, SHARE, Range(0.6, 1.0)),
        "reg_lambda": Setting(1.0, NOT_NEGATIVE, Range(0.01, 30, log=True)),
        "n_estimators": Setting(1000, COUNT),
    },
    steps=TREE_STEPS,
    searched_steps={"engineered": ("none", "all")},
    takes_missing=True,
    extra="xgboost",
)
