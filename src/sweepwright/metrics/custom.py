"""Wraps a user's function of (truth, predictions), or a scikit-learn scorer, as a metric."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from sweepwright.core.arrays import LEAST_PROBABILITY, Array
from sweepwright.core.errors import InputError
from sweepwright.core.imports import parameters_of
from sweepwright.core.task_type import TaskType
from sweepwright.metrics.builtin import Loss, Metric

# scikit-learn has no public name for the class that `make_scorer` returns.
_SCORER = type(get_scorer("accuracy"))
_LOSSES: dict[str, Loss] = {
    "mean_absolute_error": "absolute",
    "median_absolute_error": "absolute",
    "mean_absolute_percentage_error": "relative",
}


class _Regressor(RegressorMixin, BaseEstimator):
    """A scorer asks an estimator for predictions, so these two are given them as their rows."""

    def predict(self, numbers: Array) -> Array:
        return numbers


class _Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, classes_: Array) -> None:
        self.classes_ = classes_

    def predict(self, probabilities: Array) -> Array:
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_proba(self, probabilities: Array) -> Array:
        return probabilities

    def decision_function(self, probabilities: Array) -> Array:
        logs = np.log(np.maximum(probabilities, LEAST_PROBABILITY))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs


@dataclass(frozen=True)
class _Call:
    """Calls `function` with the classes named as in `labels`, or with numbers if there are none.

    With `is_flipped`, the first of two classes is passed as the second.
    """

    function: Callable[..., float]
    name: str
    labels: Array
    is_flipped: bool = False

    def __call__(self, truth: Array, predicted: Array, weight: Array | None) -> float:
        if weight is not None and "sample_weight" not in _parameters(self.function):
            raise InputError(
                f"Rows have weights, so the metric {self.name} needs a sample_weight argument."
            )
        options = {} if weight is None else {"sample_weight": weight}
        if self.is_flipped:
            truth, predicted = 1 - truth, predicted[:, ::-1]
        if len(self.labels):
            truth = self.labels[truth]
            # Folds keep float32, whose sums are too far from 1 for scikit-learn.
            predicted = predicted / predicted.sum(axis=1, keepdims=True, dtype=float)
        if isinstance(self.function, _SCORER):
            estimator = _Classifier(self.labels) if len(self.labels) else _Regressor()
            return float(self.function(estimator, predicted, truth, **options))
        return float(self.function(truth, self._as_read(predicted), **options))

    @property
    def reads(self) -> Literal["probabilities", "classes", "numbers"]:
        if not len(self.labels):
            return "numbers"
        if isinstance(self.function, _SCORER):
            return "classes" if self.function._response_method == "predict" else "probabilities"
        second = "".join(_parameters(self.function)[1:2])
        return "probabilities" if "prob" in second or "score" in second else "classes"

    def _as_read(self, predicted: Array) -> Array:
        if not len(self.labels):
            return predicted
        if self.reads == "classes":
            return self.labels[predicted.argmax(axis=1)]
        return predicted[:, 1] if len(self.labels) == 2 else predicted


def custom_metric(
    function: Callable[..., float],
    task: TaskType,
    labels: Array,
    positive: int = 1,
    is_stated: bool = False,
    name: str | None = None,
) -> Metric:
    """Learns how to call the function, and its direction, by scoring good and bad predictions.

    `positive` is the target's positive class, and `is_stated` says that the user chose it.
    """
    inner_name = getattr(_inner(function), "__name__", "custom")
    is_scorer = isinstance(function, _SCORER)
    if name is None:
        name = f"neg_{inner_name}" if getattr(function, "_sign", 1) < 0 else inner_name
    calls = [_Call(function, name, labels)]
    if task is TaskType.BINARY:
        named = _keywords(function).get("pos_label")
        if named is not None and named in labels.tolist():
            positive = labels.tolist().index(named)
        elif not is_stated and 1 in labels.tolist():  # scikit-learn's default
            positive = labels.tolist().index(1)
        as_zero_and_one = _Call(function, name, np.arange(2), is_flipped=positive == 0)
        reads_labels = named is not None or (is_scorer and not is_stated)
        calls.insert(1 if reads_labels else 0, as_zero_and_one)
    call, best, worst = _first_that_works(calls)
    return Metric(
        name,
        call,
        frozenset({task}),
        is_scorer or best > worst,
        call.reads,
        "log" if task.has_classes else _LOSSES.get(inner_name, "squared"),
        (-math.inf, math.inf),
        is_custom=True,
        positive=positive,
    )


def _first_that_works(calls: list[_Call]) -> tuple[_Call, float, float]:
    """Returns it with its scores for right predictions and for shuffled ones."""
    classes, name = len(calls[0].labels), calls[0].name
    truth: Array
    right: Array
    if classes:
        truth = np.arange(20 * classes) % classes
        right = np.eye(classes)[truth] * 0.9 + 0.1 / classes
    else:
        truth = right = np.linspace(1, 2, 40)
    shuffled = np.random.default_rng(0).permutation(right)
    faults = []
    for call in calls:
        try:
            best, worst = call(truth, right, None), call(truth, shuffled, None)
        except Exception as error:  # a user's own metric may raise anything
            faults.append(
                f"The metric {name} failed on sample predictions: {error}. It must take "
                "(y_true, y_pred), or (y_true, y_proba) for probabilities, and suit the task."
            )
            continue
        if best != worst and not math.isnan(best - worst):
            return call, best, worst
        faults.append(f"The metric {name} must score right predictions and wrong ones apart.")
    raise InputError(faults[0])


def _unscored(function: Any) -> Any:
    return function._score_func if isinstance(function, _SCORER) else function


def _inner(function: Any) -> Any:
    """The function inside a scorer or a `functools.partial`."""
    return getattr(_unscored(function), "func", _unscored(function))


def _keywords(function: Any) -> dict[str, Any]:
    return getattr(_unscored(function), "keywords", {}) | getattr(function, "_kwargs", {})


def _parameters(function: Any) -> list[str]:
    return list(parameters_of(_unscored(function)))
