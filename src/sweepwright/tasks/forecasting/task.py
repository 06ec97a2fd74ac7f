"""Forecasting."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.trial import Candidate, Trial
from sweepwright.data.dataset import Dataset
from sweepwright.ensemble.choice import choose_ensemble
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
    RunJobs,
    ScoredTask,
    TaskOptions,
    Verdict,
    current_members,
    refuse_row_validation,
    seconds_to_fit,
    whole_refits,
)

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

    def reserve(self, library: ModelLibrary, slots: int) -> float:
        refits = 1.3 * seconds_to_fit(current_members(library), self.folds, slots) + 1.6 * bool(
            library.entries
        )
        return (
            0.3
            + 1e-5 * len(self.scorer)
            + min(refits, 0.4 * (self.pipeline.search.seconds or math.inf))
        )

    def conclude(self, library: ModelLibrary, run_jobs: RunJobs) -> Verdict:
        winner = choose_ensemble(library, self.scorer)
        results = run_jobs([self.refit_job(entry.trial) for entry, _ in winner.members])
        whole = whole_refits(results)
        # No fold has seen the latest history, so a refit that was cut short is the last resort.
        refitted = whole or {number: result for (number, _), result in results.items()}
        members = [(e, weight) for e, weight in winner.members if e.trial.number in refitted]
        total = sum(weight for _, weight in members)
        weights = {entry.trial.number: weight / total for entry, weight in members}
        forecasts = [refitted[number].opened_artifact() for number in weights]
        if not members:
            raise InputError(
                "There was no time to fit the winner on the latest history. "
                "`sweepwright resume RUN --time 30s` does that."
            )
        predictions = library.averaged(weights)
        cross_fitted = winner.cross_fitted if len(members) == len(winner.members) else predictions
        model = self._model(forecasts, list(weights.values()), cross_fitted)
        rivals = {"baseline": self._baseline()} | (
            {"runner_up": winner.runner_up.predictions} if winner.runner_up else {}
        )
        described = self._forecast.model_dump() | {
            "season": self._season,
            "frequency": str(self._panel.calendar),
        }
        return Verdict(
            model,
            [(entry.trial, weights[entry.trial.number]) for entry, _ in members],
            self.scorer.score(predictions),
            estimate(self.scorer, cross_fitted, rivals),
            self.scorer.score(rivals["baseline"]),
            "repeating the last season" if self._season > 1 else "repeating the last value",
            winner.runner_up.trial if winner.runner_up else None,
            {"forecast": described, "cut_short": not whole, "skipped": list(winner.skipped)},
            {
                "series": [
                    self._picture(model, index, predictions)
                    for index in range(min(SHOWN_SERIES, len(self._names)))
                ]
            },
        )

    def single_model(self, trial: Trial, fitted: Any, predictions: Array) -> Forecaster:
        return self._model([fitted], [1.0], predictions)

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

    def _model(
        self, forecasts: list[SeriesForecast], weights: list[float], predictions: Array
    ) -> Forecaster:
        """An interval follows its series' recent movement, and widens with the steps ahead."""
        history = pd.DataFrame(self._panel.filled().T)
        moves = (
            history.diff()
            .abs()
            .rolling(max(2 * self._season, 12), min_periods=1)
            .mean()
            .fillna(0.2 * history.abs())
        )
        scales = (moves + 0.002 * history.abs() + 1e-12).to_numpy().T
        errors = (
            np.abs(self.scorer.truth - predictions[:, 0])
            / scales[self._series, self._columns - self._steps]
        )
        slope = (
            np.polyfit(np.log(self._steps), np.log(errors + 0.1 * errors.mean() + 1e-12), 1)[0]
            if np.ptp(self._steps)
            else 0
        )
        growth = np.arange(1, self._horizon + 1) ** np.clip(slope, 0, 1)
        return Forecaster(
            self.data.schema,
            self.data.task.value,
            self._target,
            self._panel.calendar,
            self._has_series,
            self._panel.ends,
            forecasts,
            weights,
            scales[:, -1:] * growth,
            Conformal.of(errors / growth[self._steps - 1]),
            -1e300 if self.scorer.least is None else self.scorer.least,
            about={"target": self._target.name, "metric": self.metric.name},
        )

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
