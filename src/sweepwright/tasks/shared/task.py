"""What the tasks on a table have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sweepwright.config.loading import portable
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.optional import OptionalSteps
from sweepwright.core.trial import Candidate
from sweepwright.data.dataset import Dataset
from sweepwright.ensemble.choice import EnsembleChoice
from sweepwright.ensemble.estimate import Estimate
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.metrics.builtin import Metric
from sweepwright.metrics.scorer import Scorer
from sweepwright.models.base import Model
from sweepwright.models.profile import TrainingProfile
from sweepwright.models.recipe import Recipe, RecipeMember
from sweepwright.tasks.shared.profile import profile_of
from sweepwright.tasks.shared.spaces import FamilySpace
from sweepwright.tuning.objective import Job, JobResults, Objective

# The step that fits on all rows, and validates on none.
ALL_ROWS = -1
RunJobs = Callable[[list[Job]], JobResults]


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
    refit_of : the model whose recipe is repeated.
    """

    workers: int = 1
    plan: dict[str, Any] | None = None
    metric: Callable[..., float] | None = None
    labels: Array | None = None
    finds_ids: bool = True
    checks_splits: bool = True
    refit_of: Model | None = None


@dataclass(frozen=True)
class Fitted:
    """A recipe's `model`, with the `choice` and the jobs' `results` that it was made of.

    `not_refitted` names the members whose fit on all rows did not finish, and `optional` the last
    steps that failed.
    """

    model: Any
    choice: EnsembleChoice
    results: JobResults
    not_refitted: list[int]
    optional: OptionalSteps


@dataclass(frozen=True)
class Verdict:
    """How good a model is. `extras` joins the summary, and `evidence` is what the report draws."""

    score: float
    estimate: Estimate
    baseline: float
    baseline_name: str
    extras: dict[str, Any]
    evidence: dict[str, Any]


class TableTask(ABC):
    """A task on one dataset.

    Attributes
    ----------
    metric, scorer : what scores the trials. With no `scorer`, they cannot be averaged.
    objective : what the workers run, fold by fold.
    spaces, starts : each family's search space, and the candidates to try first.
    folds, validation : how many folds there are, and the validation in words.
    plan : the choices that a resumed sweep must keep.
    first_rows : the sample of a large table that a timed sweep starts on.
    prunes : whether a trial's first folds tell enough to stop it.
    fits_on_all_rows : whether the winner is fitted again, instead of averaging its folds' models.
    needs_final_fit : whether there is no model without that fit.
    further_folds : how many fits of each leading member `further_jobs` asks for.
    """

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
    fits_on_all_rows: bool = True
    needs_final_fit: bool = False
    further_folds: int = 0

    def __init__(self, data: Dataset, pipeline: Pipeline, options: TaskOptions) -> None:
        self.data, self.pipeline, self.plan = data, pipeline, {}

    @abstractmethod
    def score(self, predictions: list[Array], first_fold: int = 0) -> float:
        """The score of consecutive folds."""

    @abstractmethod
    def choose(self, library: ModelLibrary) -> EnsembleChoice:
        """The trials that make up the model, with their weights."""

    @abstractmethod
    def assemble(
        self, choice: EnsembleChoice, refits: dict[int, Any], optional: OptionalSteps
    ) -> Model:
        """The model. `refits` has, by trial, the fits on all rows that replace the folds' own."""

    @abstractmethod
    def judge(self, fitted: Fitted) -> Verdict:
        """What to expect of the model."""

    def further_jobs(self, choice: EnsembleChoice) -> list[Job]:
        """Fits that only `judge` needs."""
        return []

    def stand_ins(self, jobs: list[Job]) -> JobResults:
        """Results for a rehearsal, which fits nothing. Only `needs_final_fit` calls for any."""
        return {}

    @cached_property
    def profile(self) -> TrainingProfile:
        """What the training data looks like."""
        return profile_of(self.data)

    def recipe_of(self, choice: EnsembleChoice) -> Recipe:
        """How to make that choice's model."""
        members = [RecipeMember.of(entry.trial, weight) for entry, weight in choice.members]
        pipeline = portable(self.pipeline) | {"task": self.data.task.value}
        is_stacked = choice.stacker is not None
        return Recipe(pipeline, self.plan, members, is_stacked, self.fits_on_all_rows)

    def details(self, by_fold: list[dict[str, Any]]) -> dict[str, Any]:
        """What a trial keeps of its folds' details."""
        return by_fold[0]


class ScoredTask(TableTask):
    """A task whose folds' predictions line up, end to end, with `scorer`'s rows."""

    scorer: Scorer
    fold_sizes: list[int]

    def score(self, predictions: list[Array], first_fold: int = 0) -> float:
        """The score of consecutive folds, as one set of rows."""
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
