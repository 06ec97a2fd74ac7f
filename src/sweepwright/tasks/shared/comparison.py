"""Compares two models on the rows that both have answered."""

from typing import Any

import numpy as np

from sweepwright.core.errors import InputError
from sweepwright.metrics.builtin import Metric
from sweepwright.metrics.resampling import deviations, margin_of, score_or_nan
from sweepwright.tasks.shared.assessment import Assessment

# One model in two formats differs by less than this share.
NEGLIGIBLE = 1e-5
# Resampling fewer rows says nothing of chance.
LEAST_ROWS = 10


def compare_assessments(a: Assessment, b: Assessment, metric: Metric) -> dict[str, Any]:
    """Both scores, by `a`'s weights and positive class, and their paired difference."""
    described = [
        f"{m.task} of {m.target.name!r} {m.target.labels or ''}" for m in (a.model, b.model)
    ]
    _, of_a, of_b = np.intersect1d(a.labelled.kept, b.labelled.kept, return_indices=True)
    is_alike = a.model.task is b.model.task and a.outputs.shape[1] == b.outputs.shape[1]
    if not is_alike or not np.array_equal(a.labelled.truth[of_a], b.labelled.truth[of_b]):
        raise InputError(
            f"Model a does {described[0].strip()}, and b {described[1].strip()}. "
            "Compare models of one target, with the same classes."
        )
    scorer = a.scorer(metric).take(of_a)
    contenders = [a.decided(metric)[of_a], b.decided(metric)[of_b]]
    first, second = (score_or_nan(scorer, outputs) for outputs in contenders)
    if not np.isfinite([first, second]).all():
        raise InputError(f"These rows have no {metric.name}. Add rows, or choose another --metric.")
    value, margin = second - first, margin_of(scorer, np.diff(deviations(scorer, contenders)).std())
    better = None
    if abs(value) > max(margin, NEGLIGIBLE * abs(first)) and len(scorer) >= LEAST_ROWS:
        better = "b" if metric.as_loss(value) < 0 else "a"
    return {
        "better": better,
        "metric": metric.name,
        "rows": len(scorer),
        "a": first,
        "b": second,
        "difference": {"value": value, "low": value - margin, "high": value + margin},
    }
