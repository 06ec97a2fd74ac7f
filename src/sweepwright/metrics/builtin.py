"""Metrics. Each carries its direction, so that signs are handled in one place."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from sweepwright.core.arrays import LEAST_PROBABILITY, Array
from sweepwright.core.task_type import CLASSIFICATION, TaskType

NUMBERS = frozenset({TaskType.REGRESSION, TaskType.FORECASTING})
FORECASTS = frozenset({TaskType.FORECASTING})
Loss = Literal["log", "squared", "absolute", "relative"]


@dataclass(frozen=True)
class Metric:
    """A way to score predictions, with its direction and range.

    Attributes
    ----------
    function : takes the truth, the predictions and the row weights (or None). The truth of a
        classification is class numbers; of two classes, 1 is the positive one. A built-in metric
        that reads classes takes a confusion matrix instead.
    loss : the smooth stand-in that stops fits and weighs an ensemble.
    tunes_threshold : whether the decision threshold is tuned for it.
    is_custom : whether it is a user's own, which gets the classes in their sorted order.
    positive : the positive class of a user's own metric.
    is_scaled : whether its weights are `inverse_scales`, and its function takes the series too.
    """

    name: str
    function: Callable[..., float]
    tasks: frozenset[TaskType]
    higher_is_better: bool
    reads: Literal["probabilities", "classes", "numbers"]
    loss: Loss = "log"
    bounds: tuple[float, float] = (0.0, math.inf)
    tunes_threshold: bool = False
    is_custom: bool = False
    positive: int | None = None
    is_scaled: bool = False

    def as_loss(self, score: float) -> float:
        """The score, signed so that lower is better."""
        return -score if self.higher_is_better else score


def row_losses(loss: Loss, truth: Array, values: Array) -> Array:
    """The loss of each row.

    `values` holds predicted numbers or, for log loss, the probability of each true class.
    """
    if loss == "log":
        return -np.log(np.maximum(values, LEAST_PROBABILITY))
    if loss == "squared":
        return (values - truth) ** 2
    errors = np.abs(values - truth)
    return errors if loss == "absolute" else errors * relative_weights(truth)


def relative_weights(truth: Array) -> Array:
    """The factors that turn absolute errors into relative ones.

    A percentage of zero is undefined, so rows whose truth is zero do not count.
    """
    counted = truth != 0
    return counted / np.where(counted, np.abs(truth), 1) / max(float(counted.mean()), 1e-12)


def judged_values(loss: Loss, truth: Array, predictions: Array) -> Array:
    """The one number of each row's prediction that `row_losses` needs."""
    return predictions[np.arange(len(truth)), truth] if loss == "log" else predictions[:, 0]


def _mean(loss: Loss, truth: Array, predicted: Array, weight: Array | None) -> float:
    values = judged_values(loss, truth, predicted.reshape(len(truth), -1))
    return float(np.average(row_losses(loss, truth, values), weights=weight))


def _rmse(truth: Array, predicted: Array, weight: Array | None) -> float:
    return math.sqrt(np.average((predicted - truth) ** 2, weights=weight))


def _r2(truth: Array, predicted: Array, weight: Array | None) -> float:
    spread = _rmse(truth, np.average(truth, weights=weight), weight)
    return 1 - (_rmse(truth, predicted, weight) / spread) ** 2 if spread else math.nan


def _wape(truth: Array, predicted: Array, weight: Array | None) -> float:
    return float(np.abs(predicted - truth).sum() / (np.abs(truth).sum() or 1))


def bias(truth: Array, predicted: Array) -> float:
    """By what share the predictions' total is too high."""
    return float((predicted - truth).sum() / (np.abs(truth).sum() or 1))


def inverse_scales(naive_errors: Array, loss: Loss) -> Array:
    """The weights of a scaled metric, from each row's mean absolute and squared naive error.

    A series that never had one does not count.
    """
    scales = naive_errors[:, int(loss == "squared")]
    return np.divide(1, scales, out=np.zeros(len(scales)), where=scales > 0)


def _scaled(power: int, truth: Array, predicted: Array, weight: Array, series: Array) -> float:
    """The mean over series of their scaled errors, by their rows."""
    owners = np.unique(series[weight > 0], return_inverse=True)[1]
    if not len(owners):
        return math.nan
    counts = np.bincount(owners)
    sums = np.bincount(owners, (np.abs(predicted - truth) ** power * weight)[weight > 0])
    return float(np.average((sums / counts) ** (1 / power), weights=counts))


def _each_class_against_rest(function: Callable[..., float]) -> Callable[..., float]:
    def mean(truth: Array, probabilities: Array, weight: Array | None) -> float:
        present = np.flatnonzero(np.bincount(truth, weight))
        if len(present) < 2:
            return math.nan
        classes = [1] if probabilities.shape[1] == 2 else present
        return float(np.mean([function(truth == c, probabilities[:, c], weight) for c in classes]))

    return mean


def _roc_auc(positive: Array, scores: Array, weight: Array | None) -> float:
    # A tenth of the time of scikit-learn's, which counts when every fold and resample is scored.
    ranks = np.unique(scores, return_inverse=True)[1]
    hits = np.bincount(ranks, positive if weight is None else positive * weight)
    misses = np.bincount(ranks, weight) - hits
    return float(hits @ (np.cumsum(misses) - misses / 2) / (hits.sum() * misses.sum()))


def _average_precision(positive: Array, scores: Array, weight: Array | None) -> float:
    from sklearn.metrics import average_precision_score

    return average_precision_score(positive, scores, sample_weight=weight)


def confusion(truth: Array, predicted: Array, weight: Array | None, classes: int) -> Array:
    """Weighted counts, with a row for each true class and a column for each predicted one."""
    cells = truth.astype(np.int64) * classes + predicted
    return np.bincount(cells, weight, classes * classes).reshape(classes, classes)


# These read a confusion matrix, or a stack of them with one for each threshold.
def _accuracy(counts: Array) -> Any:
    return np.trace(counts, axis1=-2, axis2=-1) / counts.sum(axis=(-2, -1))


def _balanced_accuracy(counts: Array) -> Any:
    sizes = counts.sum(axis=-1)
    recalls = np.diagonal(counts, axis1=-2, axis2=-1) / np.maximum(sizes, 1e-12)
    return recalls.sum(axis=-1) / (sizes > 0).sum(axis=-1)


def _f1(counts: Array) -> Any:
    sizes = counts.sum(axis=-1) + counts.sum(axis=-2)
    scores = 2 * np.diagonal(counts, axis1=-2, axis2=-1) / np.maximum(sizes, 1e-12)
    return scores[..., 1] if counts.shape[-1] == 2 else scores.sum(-1) / (sizes > 0).sum(-1)


def cost_metric(false_positive: float, false_negative: float) -> Metric:
    """The mean cost per row of a binary classifier's mistakes, at these prices."""

    def cost(counts: Array) -> Any:
        total = false_positive * counts[..., 0, 1] + false_negative * counts[..., 1, 0]
        return total / counts.sum(axis=(-2, -1))

    return Metric(
        "cost", cost, frozenset({TaskType.BINARY}), False, "classes", tunes_threshold=True
    )


def _share(name: str, function: Any, reads: Any, tunes_threshold: bool = False) -> Metric:
    return Metric(name, function, CLASSIFICATION, True, reads, "log", (0, 1), tunes_threshold)


def _separation(silhouette: float, by_chance: float, stability: float) -> float:
    """How far a grouping's silhouette is above that of a table with no groups."""
    lead = (silhouette - by_chance) / max(1 - by_chance, 0.05)
    return max(-1, lead * stability if lead > 0 else lead)


METRICS = {
    metric.name: metric
    for metric in (
        _share("roc_auc", _each_class_against_rest(_roc_auc), "probabilities"),
        _share("average_precision", _each_class_against_rest(_average_precision), "probabilities"),
        _share("accuracy", _accuracy, "classes"),
        _share("balanced_accuracy", _balanced_accuracy, "classes", tunes_threshold=True),
        _share("f1", _f1, "classes", tunes_threshold=True),
        Metric("log_loss", partial(_mean, "log"), CLASSIFICATION, False, "probabilities"),
        Metric("rmse", _rmse, NUMBERS, False, "numbers", "squared"),
        Metric("mae", partial(_mean, "absolute"), NUMBERS, False, "numbers", "absolute"),
        Metric("mape", partial(_mean, "relative"), NUMBERS, False, "numbers", "relative"),
        Metric("r2", _r2, NUMBERS, True, "numbers", "squared", (-math.inf, 1)),
        Metric("wape", _wape, FORECASTS, False, "numbers", "absolute"),
        Metric(
            "mase", partial(_scaled, 1), FORECASTS, False, "numbers", "absolute", is_scaled=True
        ),
        Metric(
            "rmsse", partial(_scaled, 2), FORECASTS, False, "numbers", "squared", is_scaled=True
        ),
        Metric(
            "separation",
            _separation,
            frozenset({TaskType.CLUSTERING}),
            True,
            "numbers",
            bounds=(-1, 1),
        ),
    )
}
DEFAULT_METRICS = {
    TaskType.BINARY: "roc_auc",
    TaskType.MULTICLASS: "log_loss",
    TaskType.REGRESSION: "rmse",
    TaskType.CLUSTERING: "separation",
    TaskType.FORECASTING: "mae",
}
