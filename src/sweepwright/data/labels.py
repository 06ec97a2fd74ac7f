"""Infers the task from the column to predict, and learns its classes."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, listed, unknown
from sweepwright.core.task_type import TaskType
from sweepwright.data.categories import learn_categories
from sweepwright.data.cells import MISSING_WORDS, as_text, folded
from sweepwright.data.column_profile import ColumnProfile
from sweepwright.data.target import Target
from sweepwright.metrics.builtin import METRICS, NUMBERS

MAX_CLASSES = 1000
# More whole numbers than this are taken for amounts.
MOST_NUMERIC_CLASSES = 10
# "NA" and "None" can be classes; these cannot.
_NO_CLASS = MISSING_WORDS - {"na", "none", "nil", "missing", "nat", "-"}


def infer_task(column: ColumnProfile, metric: str | None, kept: Array) -> TaskType:
    """The task that the target's kept values and the metric suggest."""
    if column.kind == "datetime" or column.values is None:
        raise InputError(
            f"The target {column.name!r} holds "
            f"{'dates' if column.kind == 'datetime' else 'labels or texts that hardly repeat'}, "
            "not classes or amounts. Choose another --target, or set its kind in data.types."
        )
    values = pd.unique(column.values[kept])
    wanted = tasks_of(metric)
    if column.kind == "numeric":
        most = MOST_NUMERIC_CLASSES if TaskType.REGRESSION in wanted else MAX_CLASSES
        is_few = len(values) <= min(most, kept.sum() / 2) and (values % 1 == 0).all()
        if TaskType.BINARY not in wanted or not (is_few or len(values) == 2):
            return TaskType.REGRESSION
    return TaskType.BINARY if len(values) == 2 else TaskType.MULTICLASS


def tasks_of(metric: str | None) -> Collection[TaskType]:
    """The tasks that a metric's name, ours or scikit-learn's, allows."""
    name = (metric or "").lower()
    if name in METRICS:
        return METRICS[name].tasks
    is_of_numbers = re.fullmatch(r"(neg|d2)_\w+_(error|deviance)\w*|explained_variance", name)
    return NUMBERS if is_of_numbers else set(TaskType)


def missing_classes(column: ColumnProfile) -> dict[int, str]:
    """The codes and spellings of the levels that say "missing"."""
    levels = enumerate(column.categories.levels if column.categories else [], 1)
    return {code: level for code, level in levels if folded(level) in _NO_CLASS}


def labels_of(column: ColumnProfile, kept: Array) -> Array:
    """The kept rows' classes, as whole numbers where they are, else as text."""
    assert column.values is not None
    values = column.values[kept]
    if column.categories is not None:
        return np.array(["", *column.categories.levels, ""], dtype=object)[values]
    return values.astype(np.int64) if (values % 1 == 0).all() else values


def learn_classes(
    name: str, labels: Array, task: TaskType | None, positive: Any
) -> tuple[Target, Array]:
    """The target with its sorted classes, and each row's class index.

    Unless `positive` names it, the positive class is the rarer of the first two.
    """
    codes, classes = pd.factorize(labels, sort=True)
    classes = np.asarray(classes)
    texts = [as_text(label) for label in classes.tolist()]
    if len(classes) == 1:
        raise InputError(
            f"The target {name!r} has only one class, {texts[0]!r}. "
            "Add rows of another class, or choose another --target."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The target {name!r} has {len(classes):,} classes, over the limit of {MAX_CLASSES:,}. "
            "For an amount, use --task regression."
        )
    if task is TaskType.BINARY and len(classes) > 2:
        raise InputError(
            f"The task is binary, but {name!r} has {len(classes)} classes ({listed(texts)}). "
            "Use --task multiclass, or join classes with cleaning.merge."
        )
    # Falling counts make the column's codes follow the sorted classes.
    ranks = {text or "''": len(texts) - index for index, text in enumerate(texts)}
    ignores_case = len({folded(text) for text in texts}) == len(texts)
    column = learn_categories(name, ranks, {}, set(), ignores_case)
    counts = np.bincount(codes)
    chosen = int(counts[1] <= counts[0])
    if positive is not None:
        chosen = int(column.encode([positive])[0]) - 1
        if not 0 <= chosen < len(classes):
            raise unknown("positive class (data.positive)", positive, texts)
    return Target(column, classes, chosen), codes
