"""Forecasting."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.optional import OptionalSteps
from sweepwright.core.trial import Candidate
from sweepwright.data.dataset import Dataset
from sweepwright.ensemble.choice import EnsembleChoice, choose_ensemble
from sweepwright.ensemble.estimate import estimate
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.metrics.lookup import find_metric
from sweepwright.metrics.scorer import Scorer, floor_of
from sweepwright.models.intervals import Conformal
from sweepwright.tasks.forecasting.algorithms import FORECASTERS, repeat_last_season
from sweepwright.tasks.forecasting.back_tests import plan_back_tests
from sweepwright.tasks.forecasting.calendar import infer_calendar
from sweepwright.tasks.forecasting.model import Forecaster, SeriesForecast
from sweepwright.tasks.forecasting.objective import ForecastingObjective
from sweepwright.tasks.forecasting.panel import Panel, build_panel, infer_season
from sweepwright.tasks.shared.spaces import build_spaces
from sweepwright.tasks.shared.task import (
    Fitted,
    ScoredTask,
    TaskOptions,
    Verdict,
    refuse_row_validation,
)
from sweepwright.tuning.objective import Job, JobResult, JobResults

SHOWN_SERIES = 4
DEFAULTS = ["seasonal_naive", "linear", "exponential_smoothing", "theta", "lightgbm"]
_LOG = {"target_transform": "log"}
_SMALL_TREES = {"num_leaves": 12, "min_child_samples": 30}
STARTS = [
    Candidate("seasonal_naive"),
    Candidate("linear", {"alpha": 30.0}, _LOG),
    Candidate("lightgbm", _SMALL_TREES, _LOG),
    Candidate("exponential_smoothing", {"log": True}),
    Candidate("theta"),
    Candidate("exponential_smoothing", {"trend": "linear", "seasonal": "mul", "start": "fitted"}),
    Candidate("exponential_smoothing"),
    Candidate("linear", {"alpha": 30.0}),
    Candidate("lightgbm", _SMALL_TREES | {"extra_trees": True}),
    Candidate("exponential_smoothing", {"trend": "none", "start": "fitted"}),
    Candidate("theta", {"theta": 100, "log": True}),
]
_USELESS = {
    "screening": {"useful"},
    "engineered": {"pairs", "crosses", "all"},
    "expansion": {"piecewise", "rotation"},
    "target_transform": {"sqrt"},
}


class ForecastingTask(ScoredTask):
    """Forecasts one or many series, validated by back-tests.

    The dataset's columns are the time, the series (if any), and those known in advance.
    """

    prunes = False
    # A forecast starts from the latest history, which no fold's model has seen.
    needs_final_fit = True

    def __init__(self, data: Dataset, pipeline: Pipeline, options: TaskOptions) -> None:
        super().__init__(data, pipeline, options)
        assert pipeline.forecast is not None and data.target is not None
        self._target, self._forecast = data.target, pipeline.forecast
        _refuse_unsuitable(data, pipeline)
        self.metric = find_metric(pipeline.search.metric, data.task, np.empty(0))
        self._has_series = self._forecast.series is not None
        self._horizon = self._forecast.horizon
        columns: list[Any] = data.schema.columns
        first_known = 1 + self._has_series
        self._names = columns[1].levels if self._has_series else [""]
        self._panel = self._read_panel(first_known)
        self._season = self._forecast.season or infer_season(self._panel)
        self._tests = plan_back_tests(
            self._panel.values, self._horizon, self._season, pipeline.validation.folds
        )
        self._line_up_back_tests()
        self.validation = self._describe_validation()
        self.spaces = build_spaces(pipeline, FORECASTERS | FAMILIES, DEFAULTS, _USELESS)
        self.starts = STARTS
        known_schema = replace(data.schema, columns=columns[first_known:])
        families = {name: space.family for name, space in self.spaces.items()}
        self.objective = ForecastingObjective(
            self._panel,
            known_schema,
            self._season,
            self._horizon,
            self._tests,
            families,
            self.metric.loss,
            pipeline.search.seed,
        )

    def _read_panel(self, first_known: int) -> Panel:
        values, time_column = self.data.rows.values, self.data.schema.columns[0]
        times = values[:, 0]
        series = values[:, 1].astype(int) - 1 if self._has_series else np.zeros(len(times), int)
        calendar = infer_calendar(times, series, time_column.kind == "datetime", time_column.name)
        known = values[:, first_known:]
        return build_panel(self.data.y, known, times, series, self._names, calendar)

    def _line_up_back_tests(self) -> None:
        """Joins the back-tests' points end to end, as the scorer's rows."""
        tests, values = self._tests, self._panel.values
        self.folds = len(tests)
        self.fold_sizes = [len(test.steps) for test in tests]
        self._series = np.concatenate([test.series for test in tests])
        self._steps = np.concatenate([test.steps for test in tests])
        fold_of_point = np.repeat(np.arange(self.folds), self.fold_sizes)
        origins = values.shape[1] - 1 - np.array([test.hidden for test in tests])
        self._columns = origins[fold_of_point] + self._steps
        # The errors of one forecast run together, so they are resampled as one.
        self.scorer = Scorer(
            self.metric,
            values[self._series, self._columns],
            groups=self._series * self.folds + fold_of_point,
            least=floor_of(self.data.y),
        )

    def _describe_validation(self) -> str:
        season = f"a season of {self._season}" if self._season > 1 else "no season"
        return (
            f"{self.folds} back-tests of {self._horizon} steps ({len(self._names):,} series, "
            f"{self._panel.calendar}, {season})"
        )

    def choose(self, library: ModelLibrary) -> EnsembleChoice:
        """A weighted average of trials."""
        return choose_ensemble(library, self.scorer)

    def assemble(
        self, choice: EnsembleChoice, refits: dict[int, Any], optional: OptionalSteps
    ) -> Forecaster:
        """The members' forecasts from the latest history, with bounds from the back-tests."""
        spreads, conformal = self._bounds(choice.cross_fitted[:, 0])
        return Forecaster(
            self.data.schema,
            self.data.task.value,
            self._target,
            self._panel.calendar,
            self._has_series,
            self._panel.ends,
            [refits[entry.trial.number] for entry, _ in choice.members],
            [weight for _, weight in choice.members],
            spreads,
            conformal,
            -1e300 if self.scorer.least is None else self.scorer.least,
            about={"target": self._target.name, "metric": self.metric.name},
        )

    def stand_ins(self, jobs: list[Job]) -> JobResults:
        """A forecast of zeros for each job of a rehearsal."""
        zeros = SeriesForecast(np.zeros((len(self._names), self._horizon)))
        return {job.key: JobResult(artifact=zeros) for job in jobs}

    def judge(self, fitted: Fitted) -> Verdict:
        """The error to expect, from the back-tests, beside that of a naive forecast."""
        choice, rivals = fitted.choice, {"baseline": self._baseline()}
        if choice.runner_up:
            rivals["runner_up"] = choice.runner_up.predictions
        inferred = {"season": self._season, "frequency": str(self._panel.calendar)}
        extras = {
            "forecast": self._forecast.model_dump() | inferred,
            "cut_short": choice.members[0][0].trial.number in fitted.not_refitted,
            "skipped": fitted.optional.skipped,
        }
        shown = range(min(SHOWN_SERIES, len(self._names)))
        charted = [self._chart_data(fitted.model, index, choice.predictions) for index in shown]
        return Verdict(
            self.scorer.score(choice.predictions),
            estimate(self.scorer, choice.cross_fitted, rivals),
            self.scorer.score(rivals["baseline"]),
            "repeating the last season" if self._season > 1 else "repeating the last value",
            extras,
            {"series": charted},
        )

    def _baseline(self) -> Array:
        forecasts = []
        for test in self._tests:
            history = self._panel.without_last(test.hidden).filled()
            table = repeat_last_season(history, self._season, self._horizon)
            forecasts.append(table[test.series, test.steps - 1])
        return np.concatenate(forecasts)[:, None]

    def _bounds(self, predictions: Array) -> tuple[Array, Conformal]:
        """An interval follows its series' recent movement, and widens with the steps ahead."""
        history = pd.DataFrame(self._panel.filled().T)
        window = max(2 * self._season, 12)
        moves = history.diff().abs().rolling(window, min_periods=1).mean()
        moves = moves.fillna(0.2 * history.abs())  # a series' first point has not moved yet
        scales = (moves + 0.002 * history.abs() + 1e-12).to_numpy().T
        at_origin = scales[self._series, self._columns - self._steps]
        errors = np.abs(self.scorer.truth - predictions) / at_origin
        power = 0.0
        if np.ptp(self._steps):
            log_errors = np.log(errors + 0.1 * errors.mean() + 1e-12)
            power = np.polyfit(np.log(self._steps), log_errors, 1)[0]
        growth = np.arange(1, self._horizon + 1) ** np.clip(power, 0, 1)
        return scales[:, -1:] * growth, Conformal.of(errors / growth[self._steps - 1])

    def _chart_data(self, model: Forecaster, series: int, predictions: Array) -> dict[str, Any]:
        panel, steps = self._panel, np.arange(1, self._horizon + 1)
        length = panel.values.shape[1]

        def times(columns: Array) -> Array:
            return panel.calendar.times(panel.ends[series] - (length - 1) + columns)

        shown_steps = min(self._tests[-1].hidden + 2 * self._horizon + 12, 1500)
        shown = np.arange(max(0, length - shown_steps), length)
        groups = (
            np.flatnonzero(self.scorer.groups == series * self.folds + fold)
            for fold in range(self.folds)
        )
        known = np.tile(panel.known[series, -1], (len(steps), 1))
        return {
            "name": self._names[series],
            "times": times(shown),
            "history": panel.values[series, shown],
            "back_tests": [(times(self._columns[rows]), predictions[rows, 0]) for rows in groups],
            "future": times(length - 1 + steps),
        } | model.ahead(np.full(len(steps), series), steps, known, model.interval)


def _refuse_unsuitable(data: Dataset, pipeline: Pipeline) -> None:
    refuse_row_validation(pipeline, "A forecast is validated by back-tests")
    if data.schema.texts:
        raise InputError(
            f"forecast.known names {data.schema.texts[0].name!r}, which is free text. Remove it."
        )


TASK, ALGORITHMS = ForecastingTask, FORECASTERS
