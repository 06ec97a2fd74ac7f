"""Classification and regression."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sweepwright.algorithms.base import Family
from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array, at_least, sample_rows
from sweepwright.core.errors import InputError
from sweepwright.core.optional import OptionalSteps
from sweepwright.core.task_type import TaskType
from sweepwright.data.dataset import Dataset
from sweepwright.data.files import TableFile
from sweepwright.data.labelled import Labelled, fingerprint, read_labelled
from sweepwright.data.target import Target
from sweepwright.ensemble.calibration import calibrate
from sweepwright.ensemble.choice import EnsembleChoice, choose_ensemble
from sweepwright.ensemble.estimate import estimate
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.metrics.builtin import Metric, cost_metric
from sweepwright.metrics.lookup import find_metric
from sweepwright.metrics.scorer import Scorer, floor_of
from sweepwright.models.calibration import Calibration
from sweepwright.tasks.shared.assessment import Assessment
from sweepwright.tasks.shared.spaces import build_spaces
from sweepwright.tasks.shared.task import Fitted, ScoredTask, TaskOptions, Verdict
from sweepwright.tasks.tabular import folding, monotone
from sweepwright.tasks.tabular.alternative_splits import AlternativeSplit, alternative_splits_of
from sweepwright.tasks.tabular.assembly import Member, ensemble_of
from sweepwright.tasks.tabular.coefficients import average_equation, ensemble_equation
from sweepwright.tasks.tabular.ensemble import Ensemble
from sweepwright.tasks.tabular.intervals import even_spread, learn_spread
from sweepwright.tasks.tabular.model import Classifier, Regressor
from sweepwright.tasks.tabular.objective import TabularObjective
from sweepwright.tasks.tabular.plain_terms import in_plain_terms
from sweepwright.tasks.tabular.splits import Split
from sweepwright.tasks.tabular.starts import starts_for, steps_for_later_rows, useless_steps
from sweepwright.tasks.tabular.synthesis import with_explanations
from sweepwright.tuning.objective import Job

EVIDENCE_ROWS = 2000
RESIDUAL_ROWS = 20_000
EVIDENCE_CELLS = 200_000


class TabularTask(ScoredTask):
    """Classification or regression on one table, validated on folds of its rows."""

    def __init__(self, data: Dataset, pipeline: Pipeline, options: TaskOptions) -> None:
        super().__init__(data, pipeline, options)
        assert data.target is not None
        self._target = data.target
        self.metric = _metric(pipeline, data.task, data.target, options.metric)
        if self.metric.positive is not None:
            self._target = replace(self._target, positive=self.metric.positive)
            data = replace(data, target=self._target)
        least = None if data.task.has_classes else floor_of(data.y)
        self._fingerprint = fingerprint(data.rows, data.y)
        self._untouched: dict[str, Labelled] = {}
        self.data = data = self._set_aside_untouched(data)
        # Forward folds never train on the latest rows, which matter most.
        self.fits_on_all_rows = data.times is not None
        self._monotone = monotone.directions(pipeline, data)
        # A stacker's weights may be below zero, and would not hold for refitted members.
        self._stacks = not pipeline.algorithms and data.times is None and not self._monotone
        self._choose_spaces()
        self.plan = options.plan or folding.plan_folds(data, pipeline, options.workers)
        self._refit_of = options.refit_of
        if self._refit_of:
            self.plan = folding.for_a_refit(self.plan, data, pipeline.validation.folds)
        self.first_rows = self.plan["first_rows"] or math.inf
        splits = folding.make_splits(data, self.plan, pipeline.search.seed)
        self.validation = folding.describe_splits(data, splits, pipeline)
        self._line_up_folds(splits, least)
        self._alternatives = self._alternative_splits() if options.checks_splits else []
        further_splits = [split for other in self._alternatives for split in other.splits]
        self.further_folds = len(further_splits)
        self.objective = self._objective_on(splits + further_splits)

    def _set_aside_untouched(self, data: Dataset) -> Dataset:
        """Keeps the holdout and the test file's rows for `judge`, and returns the training rows."""
        pipeline = self.pipeline
        if pipeline.validation.holdout:
            data, held = folding.set_aside(data, pipeline.validation.holdout, pipeline.search.seed)
            self._untouched["holdout"] = Labelled(held.rows, held.y, held.weight, held.kept)
        if pipeline.data.test:
            path = pipeline.data.test
            self._untouched["test"] = read_labelled(
                data.schema,
                self._target,
                pipeline.data.weight,
                TableFile(path, pipeline.data, data.schema.expected()).read(),
                lambda note: data.changes.append(f"{path.name}: {note}"),
            )
        return data

    def _line_up_folds(self, splits: list[Split], least: float | None) -> None:
        """Joins the folds' validation rows end to end, as the scorer's rows."""
        data = self.data
        self.folds = len(splits)
        self.fold_sizes = [len(split.valid) for split in splits]
        self._order = np.concatenate([split.valid for split in splits])
        self._table_scorer = Scorer(
            self.metric, data.y, data.weight, self._target.positive, data.groups, least
        )
        self.scorer = self._table_scorer.take(self._order)
        most_probed = min(EVIDENCE_ROWS, max(200, EVIDENCE_CELLS // (len(data.schema.columns) + 1)))
        self._probed = sample_rows(len(data.rows), most_probed)

    def _alternative_splits(self) -> list[AlternativeSplit]:
        if self.pipeline.validation.group or self.pipeline.validation.time:
            return []
        return alternative_splits_of(self.data, self.folds, self.pipeline.search.seed)

    def _objective_on(self, splits: list[Split]) -> TabularObjective:
        return TabularObjective(
            schema=self.data.schema,
            rows=self.data.rows,
            y=self.data.y,
            classes=len(self._target.classes),
            splits=splits,
            families={name: space.family for name, space in self.spaces.items()},
            loss=self.metric.loss,
            seed=self.pipeline.search.seed,
            weight=self.data.weight,
            groups=self.data.groups,
            time=self.data.time_column,
            monotone=self._monotone,
        )

    def _choose_spaces(self) -> None:
        common = {} if self.pipeline.algorithms else steps_for_later_rows(self.data)
        families = {name: replace(f, steps=f.steps | common) for name, f in FAMILIES.items()}
        pipeline, useless = self.pipeline, useless_steps(self.data)
        if self._monotone:
            pipeline = monotone.restricted(pipeline, self.data.changes.append)
            useless |= {step: {option} for step, option in monotone.MIXING_STEPS.items()}
        starts = starts_for(useless, is_default=not pipeline.algorithms)
        self.starts = [start for start in starts if self._suits(families[start.algorithm])]
        defaults = list(dict.fromkeys(start.algorithm for start in self.starts))
        self.spaces = build_spaces(pipeline, families, defaults, useless)
        for name, space in self.spaces.items():
            if self.data.weight is not None and not space.family.takes_weights:
                raise InputError(
                    f"{name} cannot use row weights. Leave it out, or remove data.weight."
                )

    def _suits(self, family: Family) -> bool:
        if self._monotone:
            return family.takes_monotone
        return bool(self.pipeline.algorithms) or len(self._target.classes) <= family.most_classes

    def details(self, by_fold: list[dict[str, Any]]) -> dict[str, Any]:
        """The first fold's curves, and the equation of the folds' average."""
        return by_fold[0] | average_equation(by_fold)

    def choose(self, library: ModelLibrary) -> EnsembleChoice:
        """A weighted average of trials, with a stacker in a default sweep."""
        return choose_ensemble(library, self.scorer, self._stacks)

    def further_jobs(self, choice: EnsembleChoice) -> list[Job]:
        """The fits of the leading members under each alternative split."""
        return [job for other in self._alternatives for job in other.jobs(choice.members)]

    def assemble(
        self, choice: EnsembleChoice, refits: dict[int, Any], optional: OptionalSteps
    ) -> Classifier | Regressor:
        """The ensemble, with its calibration and threshold, or with its bounds."""
        members = []
        for (entry, weight), folds in zip(choice.members, choice.kept_folds(), strict=True):
            if entry.trial.number in refits:
                models = [refits[entry.trial.number]]
            else:  # of forward folds, the first has seen the most rows
                used = folds[:1] if self.fits_on_all_rows else folds
                models = [fold.opened_artifact() for fold in used]
            members.append(Member(models, weight, entry.calibration))
        make = self._classifier if self.data.task.has_classes else self._regressor
        model = make(ensemble_of(members, choice.stacker), choice, optional)
        costs = self.pipeline.costs
        model.about = {
            "target": self._target.name,
            "metric": self.metric.name,
            "weight": self.pipeline.data.weight,
            "positive": self.pipeline.data.positive,
            "costs": costs and costs.model_dump(),
            "fingerprint": self._fingerprint,
        }
        sample = self.data.rows.take(self._probed)
        explained = partial(with_explanations, model, sample)
        return optional.attempt("Preparing the reasons", explained) or model

    def judge(self, fitted: Fitted) -> Verdict:
        """The score to expect, from out-of-fold predictions finished as the model's would be."""
        model, choice = fitted.model, fitted.choice
        rivals = {"baseline": self._baseline()}
        if choice.runner_up:
            rivals["runner_up"] = choice.runner_up.calibrated()
        cross_fitted = model.finish(choice.cross_fitted)
        chosen_score = self.scorer.score(model.finish(choice.predictions))
        optimism = self.metric.as_loss(self.scorer.score(cross_fitted) - chosen_score)
        inherited = max(0.0, self._earlier_optimism() - max(0.0, optimism))
        model.about["optimism"] = optimism + inherited
        guess = (
            "ignoring every column" if self.data.task.has_classes else "always giving the average"
        )
        return Verdict(
            chosen_score if len(choice.members) > 1 else choice.members[0][0].trial.score or 0.0,
            estimate(self.scorer, cross_fitted, rivals, inherited),
            self.scorer.score(rivals["baseline"]),
            guess,
            self._extras(fitted)
            | in_plain_terms(model, self.scorer, cross_fitted, self.data.findings),
            self._evidence(cross_fitted),
        )

    def _earlier_optimism(self) -> float:
        """A refit's members were chosen on the old rows, which may all be among the new ones."""
        old = self._refit_of
        if old is None or old.profile is None or old.about["metric"] != self.metric.name:
            return 0.0
        return old.about.get("optimism", 0.0) * min(1, old.profile.rows / len(self.data.rows))

    def _classifier(
        self, ensemble: Ensemble, choice: EnsembleChoice, optional: OptionalSteps
    ) -> Classifier:
        scorer, data = self.scorer, self.data
        fit = partial(calibrate, choice.cross_fitted, scorer.truth, scorer.weight)
        calibration = optional.attempt("The calibration", fit) or Calibration(1.0, 0.0)
        weights = scorer.class_weights(calibration.apply(choice.predictions))
        return Classifier(
            data.schema, data.task.value, self._target, ensemble, calibration, weights
        )

    def _regressor(
        self, ensemble: Ensemble, choice: EnsembleChoice, optional: OptionalSteps
    ) -> Regressor:
        data, least = self.data, self.scorer.least
        rows = sample_rows(len(self._order), RESIDUAL_ROWS)
        residuals = (self.scorer.truth - at_least(choice.cross_fitted[:, 0], least))[rows]
        values = data.rows.values[self._order[rows]]
        values[:, list(self._monotone)] = 0  # so that the bounds are monotone too
        fit = partial(learn_spread, values, residuals)
        spread = optional.attempt("Fitting the bounds' width to each row", fit)
        spread = spread or even_spread(residuals)
        return Regressor(data.schema, data.task.value, self._target, ensemble, spread, least)

    def _extras(self, fitted: Fitted) -> dict[str, Any]:
        model, optional, target = fitted.model, fitted.optional, self._target
        extras = self._untouched_scores(model, optional)
        equation = partial(ensemble_equation, model.ensemble, self.data.schema)
        extras |= optional.attempt("The equation", equation) or {}
        extras["other_splits"] = []
        for other in self._alternatives:
            score = partial(other.result, fitted.choice.members, fitted.results, self._table_scorer)
            if result := optional.attempt(f"The score when split by {other.column!r}", score):
                extras["other_splits"].append(result)
        extras["not_refitted"], extras["skipped"] = fitted.not_refitted, optional.skipped
        if model.importances is not None:
            pairs = zip(model.feature_names_in_, model.importances.round(4).tolist(), strict=True)
            extras["importances"] = dict(sorted(pairs, key=lambda pair: -pair[1]))
        extras["corrected"] = fitted.choice.stacker is not None
        if isinstance(model, Regressor):
            return extras | {"least": model.least}
        extras["classes"] = target.labels
        return extras

    def _untouched_scores(
        self, model: Classifier | Regressor, optional: OptionalSteps
    ) -> dict[str, Any]:
        def score(labelled: Labelled) -> dict[str, Any]:
            assessment = Assessment(model, labelled, self.data.changes.append)
            return {"rows": len(labelled.truth), "score": assessment.score(self.metric)}

        scores = {
            name: optional.attempt(f"The {name} score", partial(score, labelled))
            for name, labelled in self._untouched.items()
        }
        return {name: found for name, found in scores.items() if found}

    def _baseline(self) -> Array:
        y, weight = self.data.y, self.data.weight
        guess: Array | float
        if self.data.task.has_classes:
            counts = np.bincount(y, weight, len(self._target.classes))
            guess = counts / counts.sum()
        elif self.metric.loss == "squared":
            guess = np.average(y, weights=weight)
        else:
            guess = np.quantile(y, 0.5, weights=weight, method="inverted_cdf")
        return np.tile(guess, (len(self.scorer), 1))

    def _evidence(self, cross_fitted: Array) -> dict[str, Any]:
        most_shown = max(EVIDENCE_ROWS, 10 * EVIDENCE_CELLS // (10 * cross_fitted.shape[1] + 80))
        shown = sample_rows(len(self._order), most_shown)
        rows = self.data.rows.take(self._probed)
        return {
            "truth": self.scorer.truth[shown],
            "predictions": cross_fitted[shown],
            "weight": None if self.scorer.weight is None else self.scorer.weight[shown],
            "probe_values": rows.values,
            "probe_texts": [counts.by_row() for counts in rows.texts],
            "probe_cells": list(rows.raw_texts),
            "probe_truth": self.data.y[self._probed],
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
