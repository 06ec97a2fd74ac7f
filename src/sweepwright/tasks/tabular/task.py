"""Classification and regression."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array, at_least, sample_rows
from sweepwright.core.errors import InputError
from sweepwright.core.optional import OptionalSteps
from sweepwright.core.task_type import TaskType
from sweepwright.core.trial import Trial
from sweepwright.data.dataset import Dataset
from sweepwright.data.schema import Rows
from sweepwright.data.target import Target
from sweepwright.ensemble.calibration import calibrate
from sweepwright.ensemble.choice import EnsembleChoice, choose_ensemble
from sweepwright.ensemble.estimate import estimate
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.metrics.builtin import Metric, cost_metric
from sweepwright.metrics.lookup import find_metric
from sweepwright.metrics.scorer import Scorer, floor_of
from sweepwright.models.calibration import Calibration
from sweepwright.tasks.shared.assessment import read_labelled, score_model
from sweepwright.tasks.shared.spaces import build_spaces
from sweepwright.tasks.shared.task import (
    RunJobs,
    ScoredTask,
    TaskOptions,
    Verdict,
    current_members,
    seconds_to_fit,
    whole_refits,
)
from sweepwright.tasks.tabular import alternative_splits, folding
from sweepwright.tasks.tabular.assembly import Member, ensemble_of
from sweepwright.tasks.tabular.coefficients import average_equation, ensemble_equation
from sweepwright.tasks.tabular.ensemble import Ensemble
from sweepwright.tasks.tabular.intervals import even_spread, learn_spread
from sweepwright.tasks.tabular.model import Classifier, Regressor
from sweepwright.tasks.tabular.objective import TabularObjective
from sweepwright.tasks.tabular.starts import starts_for, useless_steps
from sweepwright.tuning.objective import JobResult

EVIDENCE_ROWS = 2000
EVIDENCE_CELLS = 200_000


class TabularTask(ScoredTask):
    def __init__(self, data: Dataset, pipeline: Pipeline, options: TaskOptions) -> None:
        super().__init__(data, pipeline, options)
        assert data.target is not None
        self._target, seed = data.target, pipeline.search.seed
        self.metric = _metric(pipeline, data.task, data.target, options.metric)
        if self.metric.positive is not None:
            self._target = replace(self._target, positive=self.metric.positive)
            data = replace(data, target=self._target)
        least = None if data.task.has_classes else floor_of(data.y)
        self._untouched: dict[str, tuple[Rows, Array, Array | None]] = {}
        if pipeline.validation.holdout:
            data, held = folding.set_aside(data, pipeline.validation.holdout, seed)
            self._untouched["holdout"] = held.rows, held.y, held.weight
        if pipeline.data.test:
            self._untouched["test"] = read_labelled(
                data.schema,
                self._target,
                pipeline.data.weight,
                pipeline.data.test,
                pipeline.data,
                data.changes.append,
            )
        self.data = data
        # A stacker's weights would not hold for members that are refitted on later rows.
        self._stacks = not pipeline.algorithms and data.times is None
        self._choose_spaces()
        self.plan = options.plan or folding.plan_folds(data, pipeline, options.workers)
        self.first_rows = self.plan["first_rows"] or math.inf
        splits = folding.make_splits(data, self.plan, seed)
        self.folds, self.fold_sizes = len(splits), [len(split.valid) for split in splits]
        self.validation = folding.describe_splits(data, splits, pipeline)
        self._order = np.concatenate([split.valid for split in splits])
        self._everyone = Scorer(
            self.metric, data.y, data.weight, self._target.positive, data.groups, least
        )
        self.scorer = self._everyone.take(self._order)
        is_unset = options.checks_splits and not (
            pipeline.validation.group or pipeline.validation.time
        )
        self._alternatives = (
            alternative_splits.alternative_splits_of(data, self.folds, seed) if is_unset else []
        )
        self.objective = TabularObjective(
            data.schema,
            data.rows,
            data.y,
            len(self._target.classes),
            splits + [split for alternative in self._alternatives for split in alternative.splits],
            {name: space.family for name, space in self.spaces.items()},
            self.metric.loss,
            seed,
            data.weight,
            data.groups,
        )

    def _choose_spaces(self) -> None:
        useless = useless_steps(self.data)
        self.starts = starts_for(useless, is_default=not self.pipeline.algorithms)
        defaults = list(dict.fromkeys(start.algorithm for start in self.starts))
        self.spaces = build_spaces(self.pipeline, FAMILIES, defaults, useless)
        for name, space in self.spaces.items():
            if self.data.weight is not None and not space.family.takes_weights:
                raise InputError(
                    f"{name} cannot use row weights. Leave it out, or remove data.weight."
                )

    def details(self, by_fold: list[dict[str, Any]]) -> dict[str, Any]:
        """The first fold's curves, and the equation of the folds' average."""
        return by_fold[0] | average_equation(by_fold)

    def reserve(self, library: ModelLibrary, slots: int) -> float:
        members = current_members(library)
        cells = min(len(self.scorer), 50_000) * (
            max(1, len(self._target.classes)) ** 0.5 + len(library.ranked) / 6
        )
        own = (
            0.15
            + 0.1 * (self.data.task is TaskType.REGRESSION)
            + 0.001 * len(library.entries)
            + 1.5e-6 * cells
        )
        own += 4e-8 * self._stacks * sum(entry.predictions.size for entry in library.ranked)
        own += (
            2e-6
            * sum(entry.cost for entry in members)
            * sum(len(y) for _, y, _ in self._untouched.values())
        )
        leading = sorted(members, key=lambda entry: -library.weights[entry.trial.number])[
            : alternative_splits.MEMBERS
        ]
        alternatives = (
            seconds_to_fit(
                leading, self.folds, slots, sum(len(o.splits) for o in self._alternatives)
            )
            if self._alternatives
            else 0
        )
        refits = (
            1.6 * seconds_to_fit(members, self.folds, slots) if self.data.times is not None else 0
        )
        budget = self.pipeline.search.seconds or math.inf
        return (
            own
            + min(1.2 * alternatives + 0.8 * bool(alternatives), 0.15 * budget)
            + min(refits + 0.8 * bool(refits), 0.35 * budget)
        )

    def conclude(self, library: ModelLibrary, run_jobs: RunJobs) -> Verdict:
        winner = choose_ensemble(library, self.scorer, self._stacks)
        optional = OptionalSteps(list(winner.skipped))
        # Forward folds never train on the latest rows, which matter most.
        refits = [
            self.refit_job(entry.trial)
            for entry, _ in winner.members
            if self.data.times is not None
        ]
        results = run_jobs(
            refits
            + [
                job
                for alternative in self._alternatives
                for job in alternative.jobs(winner.members)
            ]
        )
        refitted = whole_refits(results)
        ensemble = self._ensemble(winner, refitted)
        model = self._model(ensemble, winner.predictions, winner.cross_fitted, optional)
        finish: Callable[[Array], Array] = partial(at_least, least=self.scorer.least)
        if isinstance(model, Classifier):
            finish = model.calibration.apply
        rivals = {"baseline": self._baseline()} | (
            {"runner_up": winner.runner_up.calibrated()} if winner.runner_up else {}
        )
        cross_fitted = finish(winner.cross_fitted)
        extras = self._untouched_scores(model, optional)
        extras |= (
            optional.attempt("The equation", partial(ensemble_equation, ensemble, self.data.schema))
            or {}
        )
        others = (
            optional.attempt(
                f"The score when split by {alternative.column!r}",
                partial(alternative.result, winner.members, results, self._everyone),
            )
            for alternative in self._alternatives
        )
        extras["other_splits"] = [other for other in others if other]
        extras["not_refitted"] = [job.trial for job in refits if job.trial not in refitted]
        extras["skipped"] = optional.skipped
        extras["corrected"] = winner.stacker is not None
        if isinstance(model, Regressor):
            extras["least"] = model.least
        if isinstance(model, Classifier):
            extras["classes"] = self._target.labels
        if isinstance(model, Classifier) and self.data.task is TaskType.BINARY:
            extras["positive"] = self._target.labels[self._target.positive]
            extras["threshold"] = float(
                1 - model.class_weights[self._target.positive] / model.class_weights.sum()
            )
        is_single = len(winner.members) == 1
        return Verdict(
            model,
            [(entry.trial.as_fitted(), weight) for entry, weight in winner.members],
            winner.members[0][0].trial.score or 0.0
            if is_single
            else self.scorer.score(finish(winner.predictions)),
            estimate(self.scorer, cross_fitted, rivals),
            self.scorer.score(rivals["baseline"]),
            "always giving the class shares"
            if self.data.task.has_classes
            else "always giving the average",
            winner.runner_up.trial if winner.runner_up else None,
            extras,
            self._evidence(cross_fitted),
        )

    def single_model(self, trial: Trial, fitted: Any, predictions: Array) -> Classifier | Regressor:
        return self._model(
            ensemble_of([Member([fitted])]), predictions, predictions, OptionalSteps()
        )

    def _ensemble(self, winner: EnsembleChoice, refitted: dict[int, JobResult]) -> Ensemble:
        members = []
        for (entry, weight), folds in zip(winner.members, winner.kept_folds(), strict=True):
            # Of forward folds, the first has seen the most rows.
            used = (
                folds if self.data.times is None else [refitted.get(entry.trial.number, folds[0])]
            )
            members.append(
                Member([fold.opened_artifact() for fold in used], weight, entry.calibration)
            )
        return ensemble_of(members, winner.stacker)

    def _untouched_scores(
        self, model: Classifier | Regressor, optional: OptionalSteps
    ) -> dict[str, Any]:
        def score(rows: Rows, y: Array, weight: Array | None) -> dict[str, Any]:
            outputs = model.outputs(rows)
            return {"rows": len(y), "score": score_model(model, self.metric, outputs, y, weight)}

        scores = {
            name: optional.attempt(f"The {name} score", partial(score, *labelled))
            for name, labelled in self._untouched.items()
        }
        return {name: found for name, found in scores.items() if found}

    def _model(
        self, ensemble: Ensemble, predictions: Array, cross_fitted: Array, optional: OptionalSteps
    ) -> Classifier | Regressor:
        data, costs = self.data, self.pipeline.costs
        about = {
            "target": self._target.name,
            "metric": self.metric.name,
            "weight": self.pipeline.data.weight,
            "positive": self.pipeline.data.positive,
            "costs": costs and costs.model_dump(),
        }
        if not data.task.has_classes:
            rows, least = sample_rows(len(self._order), 20_000), self.scorer.least
            residuals = (self.scorer.truth - at_least(cross_fitted[:, 0], least))[rows]
            spread = optional.attempt(
                "Fitting the bounds' width to each row",
                partial(learn_spread, data.rows.values[self._order[rows]], residuals),
            ) or even_spread(residuals)
            return Regressor(
                data.schema, data.task.value, self._target, ensemble, spread, least, about=about
            )
        calibration = optional.attempt(
            "The calibration",
            partial(calibrate, cross_fitted, self.scorer.truth, self.scorer.weight),
        ) or Calibration(1.0, 0.0)
        class_weights = self.scorer.class_weights(calibration.apply(predictions))
        return Classifier(
            data.schema,
            data.task.value,
            self._target,
            ensemble,
            calibration,
            class_weights,
            about=about,
        )

    def _baseline(self) -> Array:
        y, weight = self.data.y, self.data.weight
        if self.data.task.has_classes:
            counts = np.bincount(y, weight, len(self._target.classes))
            guess = counts / counts.sum()
        elif self.metric.loss == "squared":
            guess = np.average(y, weights=weight)
        else:
            guess = np.quantile(y, 0.5, weights=weight, method="inverted_cdf")
        return np.tile(guess, (len(self.scorer), 1))

    def _evidence(self, cross_fitted: Array) -> dict[str, Any]:
        shown = sample_rows(
            len(self._order),
            max(EVIDENCE_ROWS, 10 * EVIDENCE_CELLS // (10 * cross_fitted.shape[1] + 80)),
        )
        most = min(EVIDENCE_ROWS, max(200, EVIDENCE_CELLS // (self.data.rows.values.shape[1] + 1)))
        probed = self._order[sample_rows(self.fold_sizes[0], most)]
        rows = self.data.rows.take(probed)
        return {
            "truth": self.scorer.truth[shown],
            "predictions": cross_fitted[shown],
            "weight": None if self.scorer.weight is None else self.scorer.weight[shown],
            "probe_values": rows.values,
            "probe_texts": list(rows.texts),
            "probe_truth": self.data.y[probed],
        }


def _metric(
    pipeline: Pipeline, task: TaskType, target: Target, function: Callable[..., float] | None
) -> Metric:
    name, costs = pipeline.search.metric, pipeline.costs
    if costs is None and name != "cost":
        is_stated = pipeline.data.positive is not None
        return find_metric(function or name, task, target.classes, target.positive, is_stated)
    if costs is None or task is not TaskType.BINARY or (function or name) not in (None, "cost"):
        raise InputError(
            "Costs need two classes, the metric `cost` (or none), and a section such as "
            "costs: {false_positive: 1, false_negative: 5}."
        )
    return cost_metric(costs.false_positive, costs.false_negative)


TASK, ALGORITHMS = TabularTask, FAMILIES
