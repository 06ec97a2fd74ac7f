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
from sweepwright.tasks.forecasting.calendar import infer_calendar
from sweepwright.tasks.forecasting.model import Forecaster, SeriesForecast
from sweepwright.tasks.forecasting.objective import BackTest, ForecastingObjective
from sweepwright.tasks.forecasting.panel import build_panel, infer_season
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
    """The dataset's columns are the time, the series (if any), and those known in advance."""

    prunes = False
    # A forecast starts from the latest history, which no fold's model has seen.
    needs_final_fit = True

    def __init__(self, data: Dataset, pipeline: Pipeline, options: TaskOptions) -> None:
        super().__init__(data, pipeline, options)
        assert pipeline.forecast is not None and data.target is not None
        self._target, self._forecast = data.target, pipeline.forecast
        _refuse_unsuitable(data, pipeline)
        self.metric = find_metric(pipeline.search.metric, data.task, np.empty(0))
        self._has_series, self._horizon = self._forecast.series is not None, self._forecast.horizon
        columns: list[Any] = data.schema.columns
        times, first_known = data.rows.values[:, 0], 1 + self._has_series
        self._names = columns[1].levels if self._has_series else [""]
        series = (
            data.rows.values[:, 1].astype(int) - 1
            if self._has_series
            else np.zeros(len(times), int)
        )
        calendar = infer_calendar(times, series, columns[0].kind == "datetime", columns[0].name)
        self._panel = build_panel(
            data.y, data.rows.values[:, first_known:], times, series, self._names, calendar
        )
        self._season = self._forecast.season or infer_season(self._panel)
        self._tests = self._back_tests()
        self.folds, self.fold_sizes = len(self._tests), [len(test.steps) for test in self._tests]
        self._series, self._steps = (
            np.concatenate([getattr(test, part) for test in self._tests])
            for part in ("series", "steps")
        )
        folds = np.repeat(np.arange(self.folds), self.fold_sizes)
        self._columns = (
            self._panel.values.shape[1]
            - 1
            - np.array([test.hidden for test in self._tests])[folds]
            + self._steps
        )
        # The errors of one forecast run together, so they are resampled as one.
        self.scorer = Scorer(
            self.metric,
            self._panel.values[self._series, self._columns],
            groups=self._series * self.folds + folds,
            least=floor_of(data.y),
        )
        season = f"a season of {self._season}" if self._season > 1 else "no season"
        self.validation = (
            f"{self.folds} back-tests of {self._horizon} steps ({len(self._names):,} series, "
            f"{calendar}, {season})"
        )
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

    def _back_tests(self) -> list[BackTest]:
        """Rolling origins, the latest first. Few series get more of them."""
        values, horizon = self._panel.values, self._horizon
        wanted = self.pipeline.validation.folds or (
            8 if len(values) < 5 else 5 if len(values) < 100 else 2
        )
        room = values.shape[1] - horizon - max(2 * self._season, values.shape[1] // 2)
        stride = (
            horizon
            if room >= (wanted - 1) * horizon
            else max(1, room // (wanted - 1), horizon // 3)
        )
        tests = []
        for hidden in range(
            horizon, horizon + max(min(room, (wanted - 1) * stride), 0) + 1, stride
        ):
            start = max(values.shape[1] - hidden, 0)
            has_history = (~np.isnan(values[:, :start])).sum(axis=1) >= 2
            series, indices = np.nonzero(
                ~np.isnan(values[:, start : start + horizon]) & has_history[:, None]
            )
            tests += [BackTest(hidden, series, indices + 1)] if len(series) else []
        if not tests:
            raise InputError(
                f"The longest series has {values.shape[1]} steps, "
                f"too few to back-test a horizon of {horizon}. "
                "Lower forecast.horizon, or add history."
            )
        return tests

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
        """A forecast of zeros for each."""
        zeros = SeriesForecast(np.zeros((len(self._names), self._horizon)))
        return {job.key: JobResult(artifact=zeros) for job in jobs}

    def judge(self, fitted: Fitted) -> Verdict:
        """From the back-tests, beside a naive forecast."""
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
        return Verdict(
            self.scorer.score(choice.predictions),
            estimate(self.scorer, choice.cross_fitted, rivals),
            self.scorer.score(rivals["baseline"]),
            "repeating the last season" if self._season > 1 else "repeating the last value",
            extras,
            {"series": [self._picture(fitted.model, index, choice.predictions) for index in shown]},
        )

    def _baseline(self) -> Array:
        tables = (
            repeat_last_season(
                self._panel.without_last(t.hidden).filled(), self._season, self._horizon
            )
            for t in self._tests
        )
        return np.concatenate(
            [table[t.series, t.steps - 1] for table, t in zip(tables, self._tests, strict=True)]
        )[:, None]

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

    def _picture(self, model: Forecaster, series: int, predictions: Array) -> dict[str, Any]:
        panel, steps = self._panel, np.arange(1, self._horizon + 1)
        length = panel.values.shape[1]

        def times(columns: Array) -> Array:
            return panel.calendar.times(panel.ends[series] - (length - 1) + columns)

        shown = np.arange(
            max(0, length - min(self._tests[-1].hidden + 2 * self._horizon + 12, 1500)), length
        )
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
