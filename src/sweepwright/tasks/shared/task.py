"""What the tasks on a table have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.trial import Candidate, Trial
from sweepwright.data.dataset import Dataset
from sweepwright.ensemble.estimate import Estimate
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.metrics.builtin import Metric
from sweepwright.metrics.scorer import Scorer
from sweepwright.models.base import Model
from sweepwright.tasks.shared.spaces import FamilySpace
from sweepwright.tuning.objective import Job, JobResult, Objective

# The step that fits on all rows, and validates on none.
ALL_ROWS = -1
RunJobs = Callable[[list[Job]], dict[tuple[int, int], JobResult]]


@dataclass(frozen=True)
class TaskOptions:
    """What a task is told beside its pipeline.

    Attributes
    ----------
    workers : how many fits run at a time.
    plan : a resumed sweep's own splits.
    metric : a function in place of the pipeline's metric.
    labels : a Python caller's classes, which are kept exactly as they are.
    finds_ids : whether a column may be left out as an id. One of a bare array never is.
    checks_splits : whether the model is also scored under the splits that the audit suggests.
    """

    workers: int = 1
    plan: dict[str, Any] | None = None
    metric: Callable[..., float] | None = None
    labels: Array | None = None
    finds_ids: bool = True
    checks_splits: bool = True


@dataclass(frozen=True)
class Verdict:
    """`extras` joins the summary, and `evidence` is what the report draws."""

    model: Model
    members: list[tuple[Trial, float]]
    score: float
    estimate: Estimate
    baseline: float
    baseline_name: str
    runner_up: Trial | None = None
    extras: dict[str, Any] = field(default_factory=dict)
    evidence: dict[str, Any] = field(default_factory=dict)


class TableTask(ABC):
    """A task on one dataset. `plan` holds the choices that a resumed sweep must keep."""

    metric: Metric
    objective: Objective
    spaces: dict[str, FamilySpace]
    starts: list[Candidate]
    folds: int
    plan: dict[str, Any]
    validation: str
    scorer: Scorer | None = None
    first_rows: float = math.inf
    prunes: bool = True
    needs_final_fit: bool = False

    def __init__(self, data: Dataset, pipeline: Pipeline, options: TaskOptions) -> None:
        self.data, self.pipeline, self.plan = data, pipeline, {}

    @abstractmethod
    def score(self, predictions: list[Array], first_fold: int = 0) -> float: ...

    @abstractmethod
    def reserve(self, library: ModelLibrary, slots: int) -> float:
        """The seconds that `conclude` would take now."""

    @abstractmethod
    def conclude(self, library: ModelLibrary, run_jobs: RunJobs) -> Verdict: ...

    @abstractmethod
    def single_model(self, trial: Trial, fitted: Any, predictions: Array) -> Model:
        """One trial's model, from its refit on all rows and its out-of-fold predictions."""

    def details(self, by_fold: list[dict[str, Any]]) -> dict[str, Any]:
        """What a trial keeps of its folds' details."""
        return by_fold[0]

    def refit_job(self, trial: Trial) -> Job:
        return Job(trial.number, trial.as_fitted().candidate, ALL_ROWS, rounds=trial.rounds)


class ScoredTask(TableTask):
    """A task whose folds' predictions line up, end to end, with `scorer`'s rows."""

    scorer: Scorer
    fold_sizes: list[int]

    def score(self, predictions: list[Array], first_fold: int = 0) -> float:
        start, joined = sum(self.fold_sizes[:first_fold]), np.vstack(predictions)
        return self.scorer.take(slice(start, start + len(joined))).score(joined)


def refuse_row_validation(pipeline: Pipeline, reason: str) -> None:
    """For a task that has a validation of its own."""
    settings = {
        "validation.group": pipeline.validation.group,
        "validation.time": pipeline.validation.time,
        "validation.holdout": pipeline.validation.holdout,
        "data.test": pipeline.data.test,
        "data.weight": pipeline.data.weight,
    }
    if given := [name for name, value in settings.items() if value]:
        raise InputError(f"{reason}, so it takes no {given[0]}. Remove that setting.")


def whole_refits(results: dict[tuple[int, int], JobResult]) -> dict[int, JobResult]:
    """The fits on all rows, by trial. One that was cut short is not what the folds scored."""
    return {
        number: result
        for (number, fold), result in results.items()
        if fold == ALL_ROWS and not result.cut_short
    }


def current_members(library: ModelLibrary) -> list[TrialResult]:
    return [entry for entry in library.entries if entry.trial.number in library.weights]


def seconds_to_fit(entries: list[TrialResult], folds: int, slots: int, fits: int = 1) -> float:
    """How long `fits` more fits of each entry take, side by side."""
    each = [entry.trial.seconds / folds for entry in entries]
    return max(fits * sum(each) / slots, max(each, default=0))
