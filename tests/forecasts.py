"""Forecasting tasks and models that are made in the test's own process."""

import pandas as pd
from support import run_here

from sweepwright.config.loading import load_pipeline
from sweepwright.core.trial import Candidate, Trial
from sweepwright.data.tables import Table
from sweepwright.tasks.shared.preparing import prepare_task
from sweepwright.tasks.shared.refit import fit_trial
from sweepwright.tasks.shared.task import TaskOptions


def panel(times, values):
    """The long table of `values`, which are by series and time."""
    names = [f"s{index}" for index in range(len(values))]
    index = pd.MultiIndex.from_product([names, times], names=["item", "t"])
    return pd.DataFrame({"y": values.ravel()}, index).reset_index()


def task_for(table, horizon, algorithm=None, metric=None, **section):
    section = {"time": "t", "series": "item" if "item" in table else None} | section
    pipeline = load_pipeline(
        {
            "forecast": section | {"horizon": horizon},
            "data": {"target": "y"},
            "search": {"metric": metric},
            "validation": {"folds": 2},
            "algorithms": [algorithm] if algorithm else {},
        }
    ).with_task()
    return prepare_task(Table.of(table, pipeline.data), pipeline, TaskOptions())


def first_candidate(task, algorithm):
    listed = (start for start in task.starts if start.algorithm == algorithm)
    return task.spaces[algorithm].starting_from(next(listed, Candidate(algorithm)))


def model_for(table, horizon, algorithm="exponential_smoothing", **options):
    """The model of that algorithm's first candidate."""
    task = task_for(table, horizon, algorithm, **options)
    trial = Trial(0, first_candidate(task, algorithm), "complete", None, 0.0)
    return fit_trial(task, trial, _strictly(run_here(task)), None)


def _strictly(run_jobs):
    def run(jobs):
        results = run_jobs(jobs)
        for result in results.values():
            assert result.error is None, result.error
        return results

    return run


def forecast(model, notes=None):
    return model.forecast(tell=(notes if notes is not None else []).append)


def findings(task):
    return {finding.kind: finding for finding in task.data.findings}
