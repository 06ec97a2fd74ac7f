"""Fits one forecasting candidate on the history before one origin."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sweepwright.algorithms.base import Family
from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.core.trial import Candidate, Params
from sweepwright.data.schema import Schema
from sweepwright.metrics.builtin import Loss, inverse_scales
from sweepwright.tasks.forecasting.algorithms import FORECASTERS, UNADJUSTED
from sweepwright.tasks.forecasting.back_tests import BackTest
from sweepwright.tasks.forecasting.member import Member, Scale
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.regression import fit_on_lags
from sweepwright.tasks.forecasting.request import SeriesRequest
from sweepwright.tasks.forecasting.seasons import Seasons
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tuned import FORECASTING
from sweepwright.tasks.shared.task import ALL_ROWS
from sweepwright.tuning.objective import Job, JobResult


@dataclass
class ForecastingObjective:
    """What the workers run for a forecast: one candidate on one back-test.

    `known_schema` describes the panel's known layers. With `is_scaled`, the metric divides each
    series' errors by its naive ones. With `is_planned`, no known column can change any more.
    """

    panel: Panel
    known_schema: Schema
    seasons: Seasons
    horizon: int
    back_tests: list[BackTest]
    families: dict[str, Family]
    loss: Loss
    is_scaled: bool
    is_planned: bool
    seed: int
    _pasts: dict[int, Panel] = field(default_factory=dict)

    def run(self, job: Job, timer: Timer) -> JobResult:
        """A back-test's predictions or, for a job on all rows, the `Member` and its forecast."""
        past, family = self._past(job.step), self.families[job.candidate.algorithm]
        params = family.with_defaults(job.candidate.params)
        scale = self._scale(past, job.candidate, params)
        history = scale.history(past)
        request = SeriesRequest(
            past,
            history,
            self.known_schema,
            self.horizon,
            self._stakes(past),
            scale.gives_mean,
            self.seed,
            job,
            Timer(FORECASTING.fitting_share * timer.left),
        )
        if family.name in FORECASTERS:
            fit = family.fit(params, request)
        else:
            fit = fit_on_lags(family, params, request)
        member = Member(scale, fit.predictor)
        forecast = member.forecast(past, history)
        facts: dict[str, Any] = {
            "rounds": fit.rounds,
            "adapted": fit.adapted,
            "cut_short": fit.cut_short,
        }
        if job.step == ALL_ROWS:
            if self.is_planned:
                forecast = SeriesForecast(_finite(forecast.table(past.plan)))
            return JobResult(None, (member, forecast), **facts)
        test = self.back_tests[job.step]
        predictions = forecast.predict(
            test.series, test.steps, past.plan[test.series, test.steps - 1]
        )
        # A back-test's model is of no further use, since the winner is refitted on all history.
        return JobResult(_finite(predictions)[:, None], None, cost=1.0, **facts)

    def _past(self, step: int) -> Panel:
        if step == ALL_ROWS:
            return self.panel
        if step not in self._pasts:
            self._pasts[step] = self.panel.before(self.back_tests[step].hidden, self.horizon)
        return self._pasts[step]

    def _scale(self, past: Panel, candidate: Candidate, params: Params) -> Scale:
        name, present = candidate.algorithm, past.values[~np.isnan(past.values)]
        wants_log = params.get("log") is True or candidate.steps.get("target_transform") == "log"
        is_positive = bool((present < 0).mean() < 0.001)
        has_few_zeros = bool((present == 0).mean() < FORECASTING.many_zeros)
        # Among many zeros, a logarithm tells little of the mean, and an effect is no factor.
        has_logs = is_positive and name != "tweedie" and (has_few_zeros or self.loss != "squared")
        is_logged = wants_log and has_logs
        is_product = is_logged or (is_positive and has_few_zeros)
        effects_by: Any = "product" if is_product else "sum"
        if name in UNADJUSTED or (name == "tweedie" and not is_product):
            effects_by = None
        return Scale(self.seasons, is_logged, effects_by, self.loss == "squared")

    def _stakes(self, past: Panel) -> Array:
        if self.loss == "relative":
            return np.ones(len(past.sizes))
        if not self.is_scaled:
            return past.sizes / past.sizes.mean()
        return past.sizes * inverse_scales(past.naive_errors(self.seasons.main), "absolute")


def _finite(predictions: Array) -> Array:
    if not np.isfinite(predictions).all():
        raise TrialError("its forecasts are not all finite numbers")
    return predictions
