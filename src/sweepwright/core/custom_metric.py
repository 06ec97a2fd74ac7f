"""Wraps a user's function of (truth, predictions) as a metric."""

import inspect
import math
from collections.abc import Callable

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.metrics import Metric
from sweepwright.core.task import Task


def custom_metric(function: Callable[..., float], task: Task, labels: Array) -> Metric:
    """Learns what the function reads, and its direction, by scoring good and bad predictions.

    Of two classes it gets 0 and 1, where 1 is the positive class; of more, their labels.
    """
    name = getattr(function, "__name__", "custom")
    parameters = list(inspect.signature(function).parameters)
    reads_classes = task.has_classes and not any(
        word in "".join(parameters[1:2]) for word in ("prob", "score")
    )

    def score(truth: Array, predicted: Array, weight: Array | None) -> float:
        if task.has_classes and reads_classes:
            predicted = predicted.argmax(axis=1)
        elif task is Task.BINARY:
            predicted = predicted[:, 1]
        if task is Task.MULTICLASS:
            truth, predicted = labels[truth], labels[predicted] if reads_classes else predicted
        if weight is None:
            return float(function(truth, predicted))
        if "sample_weight" not in parameters:
            raise InputError(
                f"Rows have weights, so the metric {name} needs a sample_weight argument."
            )
        return float(function(truth, predicted, sample_weight=weight))

    truth: Array
    if task.has_classes:
        truth = np.arange(20 * len(labels)) % len(labels)
        good = np.eye(len(labels))[truth] * 0.9 + 0.1 / len(labels)
    else:
        truth = good = np.linspace(1, 2, 40)
    try:
        best, worst = score(truth, good, None), score(truth, np.roll(good, 7, axis=0), None)
    except Exception as error:
        raise InputError(
            f"The metric {name} failed on sample predictions: {error}. "
            "It must take (y_true, y_pred), or (y_true, y_proba) for probabilities."
        ) from error
    if best == worst or math.isnan(best - worst):
        raise InputError(f"The metric {name} must score right predictions and wrong ones apart.")
    return Metric(
        name,
        score,
        frozenset({task}),
        best > worst,
        "probabilities" if task.has_classes else "numbers",
        "log" if task.has_classes else "squared",
        (-math.inf, math.inf),
        is_custom=True,
    )
