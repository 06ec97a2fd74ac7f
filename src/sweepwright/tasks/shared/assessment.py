"""Scores a fitted model on a labelled table."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import TaskType
from sweepwright.data.labelled import Labelled
from sweepwright.metrics.builtin import METRICS, Metric, bias, cost_metric, inverse_scales
from sweepwright.metrics.decisions import decisions
from sweepwright.metrics.lookup import find_metric, scorer_names
from sweepwright.metrics.resampling import deviations, margin_of
from sweepwright.metrics.scorer import Scorer


class Assessment:
    """A model's `outputs` for the `labelled` rows that it has an answer for."""

    def __init__(self, model: Any, labelled: Labelled, tell: Callable[[str], None]) -> None:
        outputs = model.outputs(labelled.rows)
        is_answered = ~np.isnan(outputs[:, 0])
        if not is_answered.any():
            raise InputError(
                "The model has no forecast for any of these series. Check their names."
            )
        if not is_answered.all():
            tell(f"{(~is_answered).sum():,} rows of new or ended series are not scored.")
            labelled, outputs = labelled.take(is_answered), outputs[is_answered]
        self.model, self.labelled, self.outputs = model, labelled, outputs
        self._series: Array | None = None
        if model.task is TaskType.FORECASTING:
            self._series, self._naive_errors = model.series_of(labelled.rows)

    def scorer(self, metric: Metric) -> Scorer:
        """The metric, bound to these rows."""
        weight = self.labelled.weight
        if metric.is_scaled:
            weight = inverse_scales(self._naive_errors, metric.loss)
        return Scorer(metric, self.labelled.truth, weight, self.model.target.positive, self._series)

    def decided(self, metric: Metric) -> Array:
        """The outputs, with the model's threshold in them if the metric reads classes."""
        return (
            self.outputs * self.model.class_weights if metric.reads == "classes" else self.outputs
        )

    def score(self, metric: Metric) -> float | None:
        """The score, or None if these rows have none, as one class has no ROC AUC."""
        score = self.scorer(metric).score(self.decided(metric), np.ones(self.outputs.shape[1]))
        return score if math.isfinite(score) else None

    def results(self, metric_name: str | None) -> dict[str, Any]:
        """The main score with its interval, every other score, and what decisions would find."""
        model, truth, main = self.model, self.labelled.truth, metric_of(self.model, metric_name)
        metrics = usual_metrics(model) | {main.name: main}
        scores = {name: self.score(metric) for name, metric in metrics.items()}
        further: dict[str, Any] = {}
        if model.task is TaskType.FORECASTING:
            scores["bias"] = bias(truth, self.outputs[:, 0])
        if model.task is TaskType.BINARY:
            positive = model.target.positive
            found = decisions(truth == positive, self.outputs[:, positive], model.threshold)
            scores = scores | {name: found[name] for name in ("precision", "recall")} | scores
            further = {"positive": model.target.labels[positive], "decisions": found}
        scorer = self.scorer(main)
        error = deviations(scorer, [self.decided(main)]).std()
        overview = {"rows": len(truth), "metric": main.name}
        overview |= with_bounds(scorer, scores[main.name], error)
        return overview | {"metrics": scores} | further | scores


def with_bounds(scorer: Scorer, score: float | None, error: float) -> dict[str, float | None]:
    """The `score`, and the `low` and `high` of its 95% interval, given its standard `error`."""
    if score is None or not math.isfinite(score):
        return dict.fromkeys(("score", "low", "high"))
    margin = margin_of(scorer, error)
    low, high = np.clip([score - margin, score + margin], *scorer.metric.bounds).tolist()
    return {"score": score, "low": low, "high": high}


def usual_metrics(model: Any) -> dict[str, Metric]:
    """The built-in metrics of the model's task, with its costs if it has any."""
    metrics = {name: metric for name, metric in METRICS.items() if model.task in metric.tasks}
    costs = model.about.get("costs")
    return metrics | {"cost": cost_metric(**costs)} if costs else metrics


def metric_of(model: Any, name: str | None) -> Metric:
    """The named metric, or else the one that the model was tuned for.

    A user's own metric runs only when named again, since a model file must not run code.
    """
    metrics, tuned = usual_metrics(model), model.about["metric"]
    if not name and (tuned in metrics or tuned in scorer_names()):
        name = tuned
    if name in metrics:
        return metrics[name]
    target, is_stated = model.target, model.about.get("positive") is not None
    return find_metric(name, model.task, target.classes, target.positive, is_stated)
