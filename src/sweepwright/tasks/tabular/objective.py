"""Fits one candidate on one fold of a classification or regression table."""

import json
import sys
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sweepwright.algorithms.base import Family, Fit, FitRequest, Samples
from sweepwright.core.arrays import Array, sample_rows, take
from sweepwright.core.cache import BoundedCache
from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.core.trial import Curve, shortened
from sweepwright.data.schema import Rows, Schema
from sweepwright.features.base import TrainingData
from sweepwright.features.drift import fit_trend, recency_weights
from sweepwright.features.preprocessing import feature_steps, fit_preprocessor
from sweepwright.features.target import fit_target_scale
from sweepwright.features.text import encode_texts
from sweepwright.metrics.builtin import Loss, relative_weights
from sweepwright.models.fold_model import FoldModel
from sweepwright.models.named_columns import NamedColumns
from sweepwright.models.predictors.base import Predictor
from sweepwright.models.preprocessor import Preprocessor
from sweepwright.models.target_scale import TargetScale
from sweepwright.models.trend import Trend
from sweepwright.tasks.shared.task import ALL_ROWS
from sweepwright.tasks.tabular.coefficients import describe_coefficients
from sweepwright.tasks.tabular.monotone import matrix_directions
from sweepwright.tasks.tabular.splits import Split
from sweepwright.tuning.objective import Job, JobResult

CACHE_BYTES = 160 * 2**20
SHARED_CACHE_BYTES = 100 * 2**20
# What calling one fold's steps and model costs, in the units of `Predictor.cost`.
CALL_COST = 2.0
LIGHT_CELLS = 200_000
LIGHT_FAMILIES = ("linear", "lightgbm", "neural_net", "gradient_descent", "extra_trees")


@dataclass(frozen=True)
class Matrices:
    """One fold's preprocessed rows, which candidates with equal steps share.

    Attributes
    ----------
    rows : the indices of the table's rows that are in `train`.
    valid : None for a fit on all rows.
    """

    preprocessor: Preprocessor
    rows: Array
    train: Array
    valid: Array | None

    def size(self) -> float:
        """Roughly its bytes."""
        return self.train.nbytes * 1.3 + 1e5


class _Target(NamedTuple):
    """What is fitted: the target less any trend, and the rows' weights."""

    y: Array
    weight: Array | None

    def take(self, rows: Array) -> _Target:
        return _Target(self.y[rows], take(self.weight, rows))


@dataclass
class TabularObjective:
    """What the workers run for classification and regression: one candidate on one fold.

    Attributes
    ----------
    classes : how many there are, or 0 for regression.
    splits : the folds, which a job's `step` indexes.
    time : the index of the column that the rows follow, if any.
    monotone : the `directions` of the columns that must be monotone.
    """

    schema: Schema
    rows: Rows
    y: Array
    classes: int
    splits: list[Split]
    families: dict[str, Family]
    loss: Loss
    seed: int = 0
    weight: Array | None = None
    groups: Array | None = None
    time: int | None = None
    monotone: dict[int, int] = field(default_factory=dict)
    _cache: BoundedCache = field(default_factory=lambda: BoundedCache(CACHE_BYTES))
    # What a fold's candidates share whatever their other steps: encoded texts, and the trend.
    _shared: BoundedCache = field(default_factory=lambda: BoundedCache(SHARED_CACHE_BYTES))

    def run(self, job: Job, timer: Timer) -> JobResult:
        """The job's fitted `FoldModel`, with its predictions for the fold's validation rows."""
        candidate = job.candidate
        family = self.families[candidate.algorithm]
        steps = None if family.takes_frame else feature_steps(candidate.steps, family.takes_missing)
        key = json.dumps([job.step, candidate.rows, steps], sort_keys=True)
        matrices = self._cache.get(key, partial(self._matrices, job, steps), Matrices.size)
        trend = self._trend(job, matrices.rows)
        y = self.y if trend is None else trend.removed(self.y, self.rows.values)
        target = _Target(y, self._weights(job, family))
        scale = None if self.classes else _scale(y[matrices.rows], job, family)
        valid, held = None, np.empty(0, int)
        if matrices.valid is not None:
            held = self.splits[job.step].valid
            valid = self._samples(matrices.valid, target.take(held), scale, family)
        target = target.take(matrices.rows)
        request = FitRequest(
            self._samples(matrices.train, target, scale, family),
            valid,
            self.classes,
            "absolute" if self.loss == "relative" else self.loss,
            (self.seed + 1009 * job.trial + job.step + 1) % 2**31,
            Timer(timer.left),
            job.paced,
            job.rounds,
            job.cores,
            self._directions(matrices),
        )
        fit = family.fit(family.with_defaults(candidate.params), request)
        if scale is not None and scale.transform != "none" and self.loss == "squared":
            scale = replace(scale, smearing=_smearing(fit.predictor, scale, matrices.train, target))
        model = FoldModel(key, matrices.preprocessor, fit.predictor, scale, trend)
        predictions = None if valid is None else _held_out_predictions(fit, valid, scale)
        if trend and predictions is not None:
            predictions = trend.restored(predictions, self.rows.values[held])
        details: dict[str, Any] = {}
        if job.step <= 0:
            details["curves"] = {
                name: _rounded(shortened(curve)) for name, curve in fit.curves.items()
            }
        details |= describe_coefficients(
            model, self.schema, fit.weight_path if job.step <= 0 else []
        )
        cost = CALL_COST + fit.predictor.cost() + matrices.preprocessor.width / 100
        return JobResult(
            predictions,
            model,
            cost,
            rounds=fit.rounds,
            details=details,
            adapted=fit.adapted,
            cut_short=fit.cut_short,
        )

    def is_light(self, job: Job) -> bool:
        """Whether the job is small, stops when it is told to, and needs no slow import."""
        is_small = self.rows.values.size * max(1, self.classes) <= LIGHT_CELLS
        is_plain = job.candidate.algorithm in LIGHT_FAMILIES and not self.rows.texts
        return is_small and is_plain and "sklearn" in sys.modules

    def _directions(self, matrices: Matrices) -> Array | None:
        if not self.monotone:
            return None
        return matrix_directions(matrices.preprocessor, self.rows, self.monotone)

    def _trend(self, job: Job, rows: Array) -> Trend | None:
        if self.time in self.monotone:  # the trend might go the other way
            return None
        if self.time is None or self.classes or job.candidate.steps.get("trend") != "damped":
            return None
        key = job.step, job.candidate.rows
        return self._shared.get(key, lambda: fit_trend(self._training(rows)), lambda _: 1e3)

    def _weights(self, job: Job, family: Family) -> Array | None:
        is_weighted = job.candidate.steps.get("recency") == "weighted" and family.takes_weights
        if self.time is None or not is_weighted:
            return self.weight
        recency = recency_weights(self.rows.values[:, self.time])
        return recency if self.weight is None else recency * self.weight

    def _samples(
        self, x: Array, target: _Target, scale: TargetScale | None, family: Family
    ) -> Samples:
        y, weight = target
        if self.loss == "relative" and family.takes_weights and scale and scale.transform == "none":
            weight = relative_weights(y) * (1 if weight is None else weight) + 1e-12
            weight /= weight.mean()
        return Samples(x, y if scale is None else scale.forward(y), weight)

    def _training(self, rows: Array) -> TrainingData:
        return TrainingData(
            self.schema,
            self.rows.take(rows),
            self.y[rows],
            self.classes,
            take(self.weight, rows),
            take(self.groups, rows),
            time=self.time,
            monotone=self.monotone,
        )

    def _matrices(self, job: Job, steps: dict[str, Any] | None) -> Matrices:
        split = None if job.step == ALL_ROWS else self.splits[job.step]
        rows = np.arange(len(self.y)) if split is None else split.train(len(self.y))
        if job.candidate.rows:
            rows = rows[sample_rows(len(rows), job.candidate.rows, self.seed + job.step + 1)]
        training = self._training(rows)
        preprocessor: Preprocessor
        if steps is None:
            preprocessor = NamedColumns.of(self.schema)
            train = preprocessor.transform(training.rows)
        else:
            key = job.step, job.candidate.rows, steps["text"]
            encode = partial(encode_texts, training, steps["text"])
            texts = self._shared.get(key, encode, _bytes_of)
            preprocessor, train = fit_preprocessor(steps, training, texts)
        valid = None if split is None else preprocessor.transform(self.rows.take(split.valid))
        return Matrices(preprocessor, rows, train, valid)


def _scale(y: Array, job: Job, family: Family) -> TargetScale:
    scale = fit_target_scale(y, job.candidate.steps.get("target_transform", "none"))
    return replace(scale, center=0.0, spread=1.0) if family.is_own else scale


def _smearing(predictor: Predictor, scale: TargetScale, x: Array, target: _Target) -> float:
    """Measured on training rows, so that a refit on all rows has it too."""
    chosen = sample_rows(len(x), 1000)
    y, weights = target.take(chosen)
    fitted = scale.back(predictor.predict(x[chosen]))[:, 0]
    true_mean = np.average(y + scale.shift, weights=weights)
    fitted_mean = np.average(fitted + scale.shift, weights=weights)
    return float(true_mean / (fitted_mean + 1e-300))


def _bytes_of(texts: list[Any]) -> float:
    return sum(encoder.table.nbytes + columns.nbytes for encoder, columns in texts)


def _held_out_predictions(fit: Fit, valid: Samples, scale: TargetScale | None) -> Array:
    raw = fit.predictor.predict(valid.x) if fit.held_out is None else fit.held_out
    predictions = raw.astype(np.float32) if scale is None else scale.back(raw)
    if not np.isfinite(predictions).all():
        raise TrialError("its predictions are not all finite numbers")
    return predictions


def _rounded(curve: Curve) -> Curve:
    return [(number, float(f"{loss:.6g}")) for number, loss in curve]
