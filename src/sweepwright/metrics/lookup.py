"""Finds a metric by its name, scikit-learn's name or an import path."""

from collections.abc import Callable

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, unknown
from sweepwright.core.imports import import_object
from sweepwright.core.task_type import TaskType
from sweepwright.metrics.builtin import DEFAULT_METRICS, METRICS, Metric


def find_metric(
    name: str | Callable[..., float] | None,
    task: TaskType,
    labels: Array,
    positive: int = 1,
    is_stated: bool = False,
) -> Metric:
    """The metric of that name or import path, or the task's default.

    `positive` is the positive one of two `labels`, and `is_stated` says that the user chose it.
    """
    name = name or DEFAULT_METRICS[task]
    if callable(name) or name.lower() not in METRICS:
        from sweepwright.metrics.custom import custom_metric

        function, title = (name, None) if callable(name) else _named_function(name)
        return custom_metric(function, task, labels, positive, is_stated, title)
    name = name.lower()
    if task not in METRICS[name].tasks:
        suitable = ", ".join(other for other, metric in METRICS.items() if task in metric.tasks)
        raise InputError(
            f"The metric {name} does not suit the task {task}. "
            f"Choose one of {suitable}, or set --task."
        )
    return METRICS[name]


def scorer_names() -> list[str]:
    """scikit-learn's names, such as `neg_mean_absolute_error` and `f1_macro`."""
    from sklearn.metrics import get_scorer_names

    return get_scorer_names()


def _named_function(name: str) -> tuple[Callable[..., float], str | None]:
    """What an import path or a scorer's name stands for, and that name if it is a scorer's."""
    from sklearn.metrics import get_scorer

    if "." in name or ":" in name:
        return import_object(name), None
    if name.lower() not in scorer_names():
        raise unknown("metric", name, dict.fromkeys([*METRICS, *scorer_names()]))
    return get_scorer(name.lower()), name.lower()
