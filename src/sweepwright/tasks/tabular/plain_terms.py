"""What a model would do, in terms that need no metric: for the summary's first sentence."""

from dataclasses import asdict
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.findings import Finding
from sweepwright.core.task_type import TaskType
from sweepwright.metrics.decisions import balanced_threshold, decisions
from sweepwright.metrics.scorer import Scorer

# A classifier that finds less of the positive class than this is of no use as it stands.
LEAST_RECALL = 0.1


def in_plain_terms(
    model: Any, scorer: Scorer, predictions: Array, findings: list[Finding]
) -> dict[str, Any]:
    """Keys for the summary, from out-of-fold `predictions` of the scorer's rows."""
    truth = scorer.truth
    if model.task is TaskType.REGRESSION:
        errors = np.abs(predictions[:, 0] - truth).mean(), np.abs(truth - truth.mean()).mean()
        return {"mean_error": float(errors[0]), "mean_error_of_guessing": float(errors[1])}
    if model.task is TaskType.MULTICLASS:
        is_right = (predictions * model.class_weights).argmax(axis=1) == truth
        commonest = np.bincount(truth).max() / len(truth)
        return {"share_right": float(is_right.mean()), "share_of_commonest": float(commonest)}
    positive = model.target.positive
    is_positive, probabilities = truth == positive, predictions[:, positive]
    found = decisions(is_positive, probabilities, model.threshold)
    terms = {
        "positive": model.target.labels[positive],
        "threshold": model.threshold,
        "decisions": found,
    }
    if found["positives"] and found["recall"] < LEAST_RECALL and not scorer.metric.tunes_threshold:
        threshold = model.about["better_threshold"] = balanced_threshold(is_positive, probabilities)
        better = decisions(is_positive, probabilities, threshold)
        message = (
            f"{terms['positive']!r} is seldom likelier than not, so the model "
            f"{'hardly ever' if found['found'] else 'never'} predicts it. With a threshold of "
            f"{threshold:g}, it finds {better['found']:,} of {better['positives']:,}, with "
            f"{better['false_alarms']:,} false alarms."
        )
        fix = f"sweepwright predict RUN FILE --threshold {threshold:g}"
        finding = Finding("rare_positive", model.target.name, message, fix)
        terms["findings"] = [asdict(each) for each in (*findings, finding)]
    return terms
