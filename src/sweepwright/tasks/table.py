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
from sweepwright.data.dataset import Dataset
from sweepwright.ensemble.estimate import Estimate
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.evaluation.splits import ALL_ROWS
from sweepwright.metrics.builtin import Metric
from sweepwright.metrics.scorer import Scorer
from sweepwright.models.base import Model
from sweepwright.search.spaces import FamilySpace
from sweepwright.tuning.objective import Job, JobResult, Objective
from sweepwright.tuning.trial import Candidate, Trial

RunJobs = Callable[[list[Job]], dict[tuple[int, int], JobResult]]


@dataclass(frozen=True)
class Resources:
    """`seconds` is None unless time alone ends the sweep. `plan` is a resumed sweep's own."""

    seconds: float | None = None
    workers: int = 1
    plan: dict[str, Any] | None = None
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

    data: Dataset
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
