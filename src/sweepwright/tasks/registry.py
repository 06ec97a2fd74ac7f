"""Finds the setup for a dataset's task."""

from collections.abc import Callable

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.task_type import TaskType
from sweepwright.data.dataset import Dataset
from sweepwright.tasks.base import Resources, Setup


def make_setup(
    data: Dataset,
    pipeline: Pipeline,
    resources: Resources,
    metric: Callable[..., float] | None = None,
) -> Setup:
    # Imported by task, since statsmodels and scikit-learn's clustering are slow to load.
    if data.task is TaskType.CLUSTERING:
        from sweepwright.tasks.clustering import ClusteringSetup

        return ClusteringSetup(data, pipeline)
    if data.task is TaskType.FORECASTING:
        from sweepwright.tasks.forecasting import ForecastingSetup

        return ForecastingSetup(data, pipeline)
    from sweepwright.tasks.supervised import SupervisedSetup

    return SupervisedSetup(data, pipeline, resources, metric)
