"""Compares a model's results between groups of rows, and names only real differences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from sweepwright.core.arrays import Array
from sweepwright.core.figures import number
from sweepwright.core.task_type import TaskType
from sweepwright.metrics.builtin import Metric
from sweepwright.metrics.resampling import Z_95, deviations, score_or_nan
from sweepwright.tasks.shared.assessment import Assessment, with_bounds

# The chance of naming any difference between groups that have none.
FALSE_ALARMS = 0.05
# On fewer, a mean or a score is too far from bell-shaped to be tested.
LEAST_ROWS, LEAST_OF_A_CLASS = 30, 5


@dataclass(frozen=True)
class _Test:
    group: str
    measure: str
    value: float
    others: float
    p_value: float


def compare_groups(
    assessment: Assessment, metric: Metric, groups: dict[str, Array]
) -> dict[str, Any]:
    """Each group's score, error rates and calibration with intervals, and the `differences`.

    `groups` has the indices of each group's rows.
    """
    entries = {name: {"value": name, "rows": len(rows)} for name, rows in groups.items()}
    tests = list(_scores(assessment, metric, groups, entries))
    for measure, (is_counted, is_wrong) in _errors(assessment).items():
        tests += _rates(measure, is_counted, is_wrong, groups, entries)
    tests += _means("calibration", _overestimates(assessment), groups, entries)
    if len(groups) == 2:  # each is the other's rest
        tests = [test for test in tests if test.group == list(groups)[-1]]
    differences = [
        {"group": test.group, "measure": test.measure, "value": test.value, "others": test.others}
        | {"message": _in_words(test)}
        for test in sorted(tests, key=lambda test: test.p_value)
        if test.p_value < FALSE_ALARMS / len(tests)
    ]
    return {"groups": list(entries.values()), "differences": differences}


def _errors(assessment: Assessment) -> dict[str, tuple[Array, Array]]:
    """For each kind of error, the rows that could have it and those that are wrong."""
    model, truth = assessment.model, assessment.labelled.truth
    if not model.task.has_classes:
        return {}
    is_wrong = (assessment.outputs * model.class_weights).argmax(axis=1) != truth
    if model.task is not TaskType.BINARY:
        return {"error_rate": (np.ones(len(truth), bool), is_wrong)}
    is_positive = truth == model.target.positive
    return {
        "false_positive_rate": (~is_positive, is_wrong),
        "false_negative_rate": (is_positive, is_wrong),
    }


def _overestimates(assessment: Assessment) -> Array:
    """Each prediction less the truth. Of several classes, that is about the likeliest one."""
    model, outputs, truth = assessment.model, assessment.outputs, assessment.labelled.truth
    if model.task is TaskType.BINARY:
        return outputs[:, model.target.positive] - (truth == model.target.positive)
    if model.task.has_classes:
        return outputs.max(axis=1) - (outputs.argmax(axis=1) == truth)
    return outputs[:, 0] - truth


def _scores(
    assessment: Assessment, metric: Metric, groups: dict[str, Array], entries: dict[str, Any]
) -> Iterator[_Test]:
    everyone, decided, testable = assessment.scorer(metric), assessment.decided(metric), {}
    for name, rows in groups.items():
        scorer = everyone.take(rows)
        score = score_or_nan(scorer, decided[rows])
        error = float(deviations(scorer, [decided[rows]]).std())
        entries[name] |= with_bounds(scorer, score, error)
        has_enough = len(rows) >= LEAST_ROWS
        if assessment.model.task.has_classes:
            has_enough &= int((np.bincount(scorer.truth) >= LEAST_OF_A_CLASS).sum()) > 1
        if has_enough and math.isfinite(score):
            testable[name] = score, error, len(rows)
    return _against_the_others(metric.name, testable)


def _means(
    measure: str, values: Array, groups: dict[str, Array], entries: dict[str, Any]
) -> Iterator[_Test]:
    testable = {}
    for name, rows in groups.items():
        spread = values[rows].std() if len(rows) >= LEAST_ROWS else values.std()
        mean, error = float(values[rows].mean()), float(spread / math.sqrt(len(rows)))
        low, high = mean - Z_95 * error, mean + Z_95 * error
        entries[name][measure] = {"value": mean, "low": low, "high": high}
        if len(rows) >= LEAST_ROWS:
            testable[name] = mean, error, len(rows)
    return _against_the_others(measure, testable)


def _against_the_others(
    measure: str, found: dict[str, tuple[float, float, int]]
) -> Iterator[_Test]:
    """Tests each group's value against the mean of the others', from their errors and sizes."""
    if len(found) < 2:
        return
    values, errors, sizes = np.array(list(found.values())).T
    # A group that happens to lack the rare large errors would seem surer than it is.
    variances = np.maximum(errors**2, np.average(errors**2 * sizes, weights=sizes) / sizes)
    for index, name in enumerate(found):
        weights = np.where(np.arange(len(sizes)) == index, 0, sizes) / (sizes.sum() - sizes[index])
        others, error = weights @ values, math.sqrt(variances[index] + weights**2 @ variances)
        p_value = 2 * stats.norm.sf(abs(values[index] - others) / error) if error else 1
        yield _Test(name, measure, float(values[index]), float(others), p_value)


def _rates(
    measure: str,
    is_counted: Array,
    is_wrong: Array,
    groups: dict[str, Array],
    entries: dict[str, Any],
) -> Iterator[_Test]:
    all_counted, all_wrong = int(is_counted.sum()), int((is_counted & is_wrong).sum())
    for name, rows in groups.items():
        counted, wrong = int(is_counted[rows].sum()), int((is_counted & is_wrong)[rows].sum())
        entries[name][measure] = None
        if not counted:
            continue
        low, high = map(float, stats.binomtest(wrong, counted).proportion_ci(method="wilson"))
        entries[name][measure] = {"value": wrong / counted, "low": low, "high": high}
        if rest := all_counted - counted:
            rest_wrong = all_wrong - wrong
            test = stats.fisher_exact([[wrong, counted - wrong], [rest_wrong, rest - rest_wrong]])
            yield _Test(name, measure, wrong / counted, rest_wrong / rest, test.pvalue)


def _in_words(test: _Test) -> str:
    shown = "{:.1%}".format if test.measure.endswith("_rate") else number
    measure = {"calibration": "the prediction less the truth"}.get(test.measure, test.measure)
    if test.measure.endswith("_rate"):
        measure = f"the {measure.replace('_', ' ')}"
    return (
        f"For {test.group!r}, {measure} is {shown(test.value)}, "
        f"against {shown(test.others)} for the others."
    )
