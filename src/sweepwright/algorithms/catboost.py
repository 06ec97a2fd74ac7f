"""Gradient-boosted symmetric trees by CatBoost, on encoded columns so that they convert to ONNX."""

import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sweepwright.algorithms.base import BestRound, Family, Fit, Job, stopped_fit
from sweepwright.algorithms.dense import link
from sweepwright.core.arrays import Array
from sweepwright.core.clock import Clock
from sweepwright.core.graph import Tensor
from sweepwright.core.space import COUNT, NOT_NEGATIVE, POSITIVE, Params, Range, Setting
from sweepwright.core.storable import storable

CHECKS = 25


@storable("predict.catboost")
class Symmetric:
    """Holds CatBoost's own binary format."""

    blob: bytes
    classes: int
    work: float

    @cached_property
    def model(self) -> Any:
        from catboost import CatBoost

        return CatBoost().load_model(blob=self.blob)

    def predict(self, x: Array) -> Array:
        return link(self.model.predict(x, thread_count=1).reshape(len(x), -1), self.classes)

    def to_onnx(self, x: Tensor) -> Tensor:
        from catboost.utils import convert_to_onnx_object

        model = convert_to_onnx_object(self.model)
        if not self.classes:
            return x.graph.embed(model, x)[0].op("Reshape", [-1, 1]).astype(float)
        # The last node only zips the probabilities into a mapping.
        model.graph.output[1].name = model.graph.node.pop().input[0]
        return x.graph.embed(model, x)[1].astype(float)

    def cost(self) -> float:
        return self.work


class _Deadline:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def after_iteration(self, info: Any) -> bool:
        return self._clock.left > 0.1 * self._clock.elapsed


def fit(params: Params, job: Job) -> Fit:
    from catboost import CatBoost

    model = CatBoost(
        params
        | {
            "iterations": job.rounds or params["iterations"],
            "loss_function": {0: "RMSE", 2: "Logloss"}.get(job.classes, "MultiClass"),
            "random_seed": job.seed,
            "thread_count": 1,
            "allow_writing_files": False,
            "allow_const_label": True,
            "logging_level": "Silent",
        }
    )
    stopping = (
        {"eval_set": (job.valid.x, job.valid.y), "early_stopping_rounds": 50} if job.valid else {}
    )
    deadline = _Deadline(job.clock)
    x, y, weight = _with_every_class(job)
    model.fit(
        x,
        y,
        sample_weight=weight,
        use_best_model=False,
        callbacks=[deadline],
        **stopping,
    )
    cut_short, watch = not deadline.after_iteration(None), None
    if job.valid:
        watch, period = BestRound(job), max(1, model.tree_count_ // CHECKS)
        for stage, scores in enumerate(
            model.staged_predict(job.valid.x, eval_period=period, thread_count=1), 1
        ):
            watch.improved(
                min(stage * period, model.tree_count_),
                link(scores.reshape(len(scores), -1), job.classes),
            )
        model.shrink(watch.round)
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder) / "model.cbm"))
        fitted = Symmetric(path.read_bytes(), job.classes, model.tree_count_ * 0.005)
    return stopped_fit(fitted, watch, cut_short)


def _with_every_class(job: Job) -> tuple[Array, Array, Array]:
    """CatBoost cannot predict a class that it never saw, so each gets a row of next to no
    weight."""
    x, y = job.train.x, job.train.y
    absent = np.setdiff1d(np.arange(job.classes), y)
    weight = np.ones(len(y)) if job.train.weight is None else job.train.weight
    return (
        np.vstack([x, x[absent * 0]]),
        np.r_[y, absent],
        np.r_[weight, np.full(len(absent), 1e-6)],
    )


FAMILY = Family(
    "catboost",
    fit,
    {
        "depth": Setting(6, Range(1, 16, integer=True), Range(4, 8, integer=True)),
        "learning_rate": Setting(0.08, POSITIVE, Range(0.02, 0.2, log=True)),
        "l2_leaf_reg": Setting(3.0, NOT_NEGATIVE, Range(0.1, 10, log=True)),
        "iterations": Setting(1000, COUNT),
    },
    searched_steps={"engineered": ("none", "all")},
    extra="catboost",
)
