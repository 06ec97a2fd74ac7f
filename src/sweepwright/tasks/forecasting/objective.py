"""Fits one forecasting candidate on the history before one origin."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sweepwright.algorithms.base import Family, Fit, FitRequest, Samples
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.data.columns import NumberColumn
from sweepwright.data.schema import Rows, Schema
from sweepwright.features.base import TrainingData
from sweepwright.features.preprocessing import feature_steps, fit_preprocessor
from sweepwright.metrics.builtin import Loss
from sweepwright.models.fold_model import FoldModel
from sweepwright.models.preprocessor import Preprocessor
from sweepwright.tasks.forecasting.algorithms import FORECASTERS, SeriesRequest
from sweepwright.tasks.forecasting.back_tests import BackTest
from sweepwright.tasks.forecasting.lags import Lags
from sweepwright.tasks.forecasting.model import SeriesForecast
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.tuned import FORECASTING
from sweepwright.tasks.shared.task import ALL_ROWS
from sweepwright.tuning.objective import Job, JobResult

LEAST_TRAINING_ROWS = 10


@dataclass
class ForecastingObjective:
    """What the workers run for a forecast: one candidate on one back-test.

    `known_schema` describes the panel's `known` layers.
    """

    panel: Panel
    known_schema: Schema
    season: int
    horizon: int
    back_tests: list[BackTest]
    families: dict[str, Family]
    loss: Loss
    seed: int

    def run(self, job: Job, timer: Timer) -> JobResult:
        """A back-test's predictions or, for a job on all rows, the fitted `SeriesForecast`."""
        test = None if job.step == ALL_ROWS else self.back_tests[job.step]
        past = self.panel.without_last(test.hidden if test else 0)
        family = self.families[job.candidate.algorithm]
        if family.name in FORECASTERS:
            request = SeriesRequest(past.filled(), self.season, self.horizon, timer)
            fit = family.fit(family.with_defaults(job.candidate.params), request)
            forecast = SeriesForecast(fit.predictor)
        else:
            forecast = self._regress(past, family, job, timer)
        if test is None:
            return JobResult(None, forecast)
        known = self.panel.known[test.series, past.values.shape[1] - 1 + test.steps]
        predictions = forecast.predict(test.series, test.steps, known)
        if not np.isfinite(predictions).all():
            raise TrialError("its forecasts are not all finite numbers")
        # A back-test's model is of no further use, since the winner is refitted on all history.
        return JobResult(predictions[:, None], None, cost=1.0)

    def _regress(self, past: Panel, family: Family, job: Job, timer: Timer) -> SeriesForecast:
        """Fits one regressor on the lags of all series, and keeps the lags at the last origin."""
        wants_log = job.candidate.steps.get("target_transform") == "log"
        is_logged = bool(wants_log and np.nanmin(past.values) > 0)
        if is_logged:
            past = replace(past, values=np.log(past.values))
        lags = Lags(past.filled(), past.ends, past.calendar, self.season)
        steps = feature_steps(job.candidate.steps, family.takes_missing)
        preprocessor, samples = self._training_samples(past, lags, steps)
        fit = self._fit_regressor(family, job, samples, timer)

        count, length = past.values.shape
        every_series, every_step = np.divmod(np.arange(count * self.horizon), self.horizon)
        ahead = lags.rows(every_series, np.full(len(every_series), length - 1), every_step + 1)
        return SeriesForecast(
            level=ahead.level.reshape(count, self.horizon),
            unit=ahead.unit.reshape(count, self.horizon),
            lags=ahead.values.reshape(count, self.horizon, -1),
            regressor=FoldModel("", preprocessor, fit.predictor, None),
            is_logged=is_logged,
        )

    def _training_samples(
        self, past: Panel, lags: Lags, preprocessing: dict[str, Any]
    ) -> tuple[Preprocessor, Samples]:
        series, targets, steps = self._examples(past.values)
        seen = lags.rows(series, targets - steps, steps)
        y = ((past.values[series, targets] - seen.level) / seen.unit).clip(-20, 20)
        numbers = [
            NumberColumn(f"lag {index}", "numeric", 0, 0, [], [])
            for index in range(seen.values.shape[1])
        ]
        schema = replace(self.known_schema, columns=[*numbers, *self.known_schema.columns])
        rows = Rows(np.hstack([seen.values, past.known[series, targets]]))
        points = series * past.values.shape[1] + targets
        training = TrainingData(schema, rows, y, groups=points)
        preprocessor, x = fit_preprocessor(preprocessing, training)
        return preprocessor, Samples(x, y)

    def _fit_regressor(self, family: Family, job: Job, samples: Samples, timer: Timer) -> Fit:
        params = family.with_defaults(job.candidate.params)
        # There are no rows to stop on but the back-test's own, so a booster's rounds are fixed.
        is_booster = family.name in ("lightgbm", "xgboost", "catboost")
        has_stated_rounds = bool({"n_estimators", "iterations"} & job.candidate.params.keys())
        rounds = FORECASTING.boosting_rounds if is_booster and not has_stated_rounds else None
        loss: Loss = "squared" if self.loss == "squared" else "absolute"
        request = FitRequest(
            samples, None, 0, loss, self.seed, Timer(timer.left), job.paced, rounds
        )
        return family.fit(params, request)

    def _examples(self, values: Array) -> tuple[Array, Array, Array]:
        """Observed points, each with a step back to an origin that has some history."""
        series, targets = np.nonzero(~np.isnan(values))
        drawn = sample_rows(len(series) * self.horizon, FORECASTING.most_training_rows, self.seed)
        points, steps = np.divmod(drawn, self.horizon)
        series, targets, steps = series[points], targets[points], steps + 1
        history = targets - steps - np.isnan(values).argmin(axis=1)[series]
        # An origin that is missing would be interpolated from later values, the target among them.
        usable = (history >= 0) & ~np.isnan(values[series, (targets - steps).clip(0)])
        for least in (max(self.season, 4), 2):
            enough = usable & (history >= least)
            if enough.sum() >= LEAST_TRAINING_ROWS:
                return series[enough], targets[enough], steps[enough]
        raise TrialError("the series are too short to train a regressor on")
