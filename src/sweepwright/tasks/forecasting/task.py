"""Forecasting."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array, at_least
from sweepwright.core.optional import OptionalSteps
from sweepwright.ensemble.choice import EnsembleChoice, choose_ensemble
from sweepwright.ensemble.estimate import estimate
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.metrics.builtin import METRICS, bias, inverse_scales
from sweepwright.metrics.lookup import find_metric
from sweepwright.metrics.scorer import Scorer, floor_of
from sweepwright.models.intervals import Conformal
from sweepwright.tasks.forecasting.algorithms import FORECASTERS
from sweepwright.tasks.forecasting.back_tests import Points, plan_back_tests
from sweepwright.tasks.forecasting.baseline import best_naive
from sweepwright.tasks.forecasting.bounds import ErrorModel, movements
from sweepwright.tasks.forecasting.dataset import SeriesDataset
from sweepwright.tasks.forecasting.evidence import Evidence
from sweepwright.tasks.forecasting.hedge import hedged
from sweepwright.tasks.forecasting.member import Member, Scale
from sweepwright.tasks.forecasting.methods import chronos
from sweepwright.tasks.forecasting.methods.naive import Naive
from sweepwright.tasks.forecasting.model import Forecaster
from sweepwright.tasks.forecasting.objective import ForecastingObjective
from sweepwright.tasks.forecasting.outlook import Outlook
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.seasons import find_seasons
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.starts import DEFAULTS, FOR_COUNTS, STARTS
from sweepwright.tasks.shared.spaces import FamilySpace, build_spaces
from sweepwright.tasks.shared.task import (
    Fitted,
    ScoredTask,
    TaskOptions,
    Verdict,
    refuse_row_validation,
)
from sweepwright.tuning.objective import Job, JobResult, JobResults
from sweepwright.tuning.space import choice

_USELESS = {
    "screening": {"useful"},
    "numbers": {"codes"},
    "engineered": {"pairs", "crosses", "all"},
    "expansion": {"piecewise", "rotation"},
    "target_transform": {"sqrt"},
}
# About the columns that a regressor keeps for each series and step.
_LAG_COLUMNS = 50


class ForecastingTask(ScoredTask):
    """Forecasts one or many series, validated by back-tests."""

    prunes = False
    # A forecast starts from the latest history, which no fold's model has seen.
    needs_final_fit = True

    def __init__(self, data: SeriesDataset, pipeline: Pipeline, options: TaskOptions) -> None:
        super().__init__(data, pipeline, options)
        assert pipeline.forecast is not None and data.target is not None
        refuse_row_validation(pipeline, "A forecast is validated by back-tests")
        self._target, self._forecast, self._read = data.target, pipeline.forecast, data.read
        self._panel = panel = data.read.panel
        self._horizon = horizon = self._forecast.horizon
        metric = pipeline.search.metric or data.default_metric
        self.metric = find_metric(metric, data.task, np.empty(0))
        self._seasons = find_seasons(
            panel.values, panel.ends, panel.calendar, self._forecast.seasons
        )
        tests = plan_back_tests(
            panel.values, horizon, self._seasons.main, pipeline.validation.folds
        )
        self._points = Points.of(tests, panel.values)
        self.folds, self.fold_sizes = len(tests), [len(test.steps) for test in tests]
        self.scorer = self._scorer()
        self.validation = self._describe_validation()
        self.spaces, self.starts = self._spaces(data.is_lumpy), STARTS
        layout = data.read.layout
        known = data.schema.columns[layout.known]
        holidays = layout.holidays.columns() if layout.holidays else []
        self.objective = ForecastingObjective(
            panel,
            replace(data.schema, columns=[*known, *holidays]),
            self._seasons,
            horizon,
            tests,
            {name: space.family for name, space in self.spaces.items()},
            self.metric.loss,
            self.metric.is_scaled,
            not known,
            pipeline.search.seed,
        )

    def _at_origins(self, by_series: Callable[[Panel], Array]) -> Array:
        """For each point, what its series' history at its back-test's origin gives."""
        tests = self._points.tests
        pasts = (self._panel.before(test.hidden, self._horizon) for test in tests)
        return np.vstack([by_series(past)[t.series] for past, t in zip(pasts, tests, strict=True)])

    def _scorer(self) -> Scorer:
        points, weight = self._points, None
        if self.metric.is_scaled:
            errors = self._at_origins(lambda past: past.naive_errors(self._seasons.main))
            weight = inverse_scales(errors, self.metric.loss)
        # The errors of one forecast run together, so they are resampled as one.
        groups = points.series * self.folds + points.folds
        return Scorer(self.metric, points.truth, weight, groups=groups, least=floor_of(self.data.y))

    def _spaces(self, is_lumpy: bool) -> dict[str, FamilySpace]:
        defaults = DEFAULTS + FOR_COUNTS * (is_lumpy and self.metric.loss == "squared")
        spaces = build_spaces(self.pipeline, FORECASTERS | FAMILIES, defaults, _USELESS)
        if space := spaces.get("chronos"):
            for model in space.dimensions.get("model", choice(chronos.HUB_NAME)).grid():
                chronos.find_files(model)  # here, so that it is fetched once, or refused at once
            # It cannot be paced, and one that is named must not wait behind the portfolio.
            spaces["chronos"] = replace(space, is_built_in=False)
        return spaces

    def _describe_validation(self) -> str:
        main = self._seasons.main
        season = f"a season of {main}" if main > 1 else "no season"
        return (
            f"{self.folds} back-tests of {self._horizon} steps ({len(self._panel.ends):,} series, "
            f"{self._panel.calendar}, {season})"
        )

    def choose(self, library: ModelLibrary) -> EnsembleChoice:
        """A weighted average of trials."""
        return hedged(choose_ensemble(library, self.scorer), library, len(self.starts))

    def assemble(
        self, choice: EnsembleChoice, refits: dict[int, Any], optional: OptionalSteps
    ) -> Forecaster:
        """The members' forecasts from the latest history, with bounds from the back-tests."""
        members, forecasts = zip(*(refits[e.trial.number] for e, _ in choice.members), strict=True)
        weights, least = [weight for _, weight in choice.members], self.scorer.least
        predictions = at_least(choice.cross_fitted[:, 0], least)
        rows = self._moves, self._points.steps, predictions
        errors = np.abs(self._points.truth - predictions)
        error_model = ErrorModel.fit(*rows, errors)
        return Forecaster(
            self.data.schema,
            self.data.task.value,
            self._target,
            self._read.layout,
            list(members),
            Outlook.of(self._read, list(forecasts), weights, self._seasons.main),
            error_model,
            Conformal.of(errors / error_model.spreads(*rows)),
            -1e300 if least is None else least,
            weights,
            about={"target": self._target.name, "metric": self.metric.name},
        )

    def stand_ins(self, jobs: list[Job]) -> JobResults:
        """For each job of a rehearsal, a forecast of zeros that takes as long to save."""
        shape, member = self._panel.plan.shape[:2], Member(Scale(self._seasons), Naive())
        results = {}
        for job in jobs:
            name, lags = job.candidate.algorithm, None
            if self._read.assumed.shape[2] and (name not in FORECASTERS or name == "tweedie"):
                lags = np.random.default_rng(job.trial).random((*shape, _LAG_COLUMNS), np.float32)
            results[job.key] = JobResult(
                artifact=(member, SeriesForecast(np.zeros(shape), None, lags))
            )
        return results

    def judge(self, fitted: Fitted) -> Verdict:
        """The error to expect, from the back-tests, beside that of the best naive forecast."""
        choice, (baseline_name, baseline) = fitted.choice, self._baseline
        rivals = {"baseline": baseline}
        if choice.runner_up:
            rivals["runner_up"] = choice.runner_up.predictions
        predictions = at_least(choice.cross_fitted[:, 0], self.scorer.least)
        inferred = {
            "season": self._seasons.main,
            "seasons": self._seasons.cycles,
            "frequency": str(self._panel.calendar),
            "absent": self._read.layout.absent,
        }
        extras = {
            "forecast": self._forecast.model_dump() | inferred,
            "bias": bias(self._points.truth, predictions),
            "relative_error": METRICS["wape"].function(self._points.truth, predictions, None),
            "cut_short": choice.members[0][0].trial.number in fitted.not_refitted,
            "skipped": fitted.optional.skipped,
        }
        return Verdict(
            self.scorer.score(choice.predictions),
            estimate(self.scorer, choice.cross_fitted, rivals),
            self.scorer.score(baseline),
            baseline_name,
            extras,
            Evidence(fitted.model, self._panel, self._points, predictions).collect(),
        )

    @cached_property
    def _baseline(self) -> tuple[str, Array]:
        tests = self._points.tests
        return best_naive(self._panel, self._seasons, self._horizon, tests, self.scorer)

    @cached_property
    def _moves(self) -> Array:
        return self._at_origins(lambda past: movements(past, self._seasons.main))


TASK, ALGORITHMS = ForecastingTask, FORECASTERS
