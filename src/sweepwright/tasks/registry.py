"""Finds the setup for a dataset's task."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.task_type import TaskType

if TYPE_CHECKING:
    from sweepwright.data.dataset import Dataset
    from sweepwright.tasks.table import Resources, TableTask


# What a worker imports while the table is being read.
PRELOAD = ("lightgbm", "sklearn.linear_model", "sweepwright.evaluation.supervised")


def make_task(
    data: "Dataset",
    pipeline: Pipeline,
    resources: "Resources",
    metric: Callable[..., float] | None = None,
) -> "TableTask":
    # Imported by task, since statsmodels and scikit-learn's clustering are slow to load.
    if data.task is TaskType.CLUSTERING:
        from sweepwright.tasks.clustering import ClusteringTask

        return ClusteringTask(data, pipeline)
    if data.task is TaskType.FORECASTING:
        from sweepwright.tasks.forecasting import ForecastingTask

        return ForecastingTask(data, pipeline)
    from sweepwright.tasks.supervised import TabularTask

    return TabularTask(data, pipeline, resources, metric)
