"""A fitted forecaster."""

from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError
from sweepwright.core.storable import storable
from sweepwright.data.schema import Rows
from sweepwright.data.target import Target
from sweepwright.models.base import Answers, Model
from sweepwright.models.fold_model import FoldModel
from sweepwright.models.intervals import Conformal, with_interval
from sweepwright.tasks.forecasting.calendar import Calendar


@storable("forecasting.member")
class SeriesForecast:
    """A forecast by series and step: `level`, plus `unit` times what `regressor` makes of `lags`
    and the columns known in advance. With `is_logged`, that is the forecast's logarithm."""

    level: Array
    unit: Array | None = None
    lags: Array | None = None
    regressor: FoldModel | None = None
    is_logged: bool = False

    def predict(self, series: Array, steps: Array, known: Array) -> Array:
        at = (series, steps - 1)
        ahead = self.level[at]
        if (
            self.regressor
            and self.regressor.preprocessor
            and self.lags is not None
            and self.unit is not None
        ):
            x = self.regressor.preprocessor.transform(Rows(np.hstack([self.lags[at], known])))
            ahead = ahead + self.unit[at] * self.regressor.predict_matrix(x)[:, 0]
        return np.exp(ahead.clip(max=300)) if self.is_logged else ahead


@storable("forecasting.model")
class Forecaster(Model):
    """Its columns are the time, the series (if `has_series`), and those known in advance.

    `spreads` holds the expected error by series and step, and `ends` each series' last position.
    """

    target: Target
    calendar: Calendar
    has_series: bool
    ends: Array
    forecasts: list[SeriesForecast]
    weights: list[float]
    spreads: Array
    conformal: Conformal
    least: float
    interval: float = 0.9

    has_intervals = True

    def output_names(self) -> list[str]:
        return ["prediction", "lower", "upper"]

    def outputs(self, rows: Rows) -> Array:
        return self.answer(rows)["prediction"][:, None]

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        series, steps = self._located(rows.values)
        return self.ahead(
            series,
            steps,
            rows.values[:, 1 + self.has_series :],
            self.interval if interval is None else interval,
        )

    def ahead(self, series: Array, steps: Array, known: Array, interval: float) -> Answers:
        values_by_member = [
            forecast.predict(series, steps, known) if len(series) else np.empty(0)
            for forecast in self.forecasts
        ]
        reach = self.conformal.factor(interval) * self.spreads[series, steps - 1]
        prediction = np.maximum(np.array(self.weights) @ np.array(values_by_member), self.least)
        return {
            name: np.maximum(values, self.least)
            for name, values in with_interval(prediction, reach).items()
        }

    def novelty_notes(self, counts: Array, rows: int) -> list[str]:
        return super().novelty_notes(np.r_[0, counts[1:]], rows)  # future times are meant to be new

    def _located(self, values: Array) -> tuple[Array, Array]:
        columns: list[Any] = self.schema.columns
        series = values[:, 1].astype(int) - 1 if self.has_series else np.zeros(len(values), int)
        if len(bad := np.flatnonzero((series < 0) | (series >= len(self.ends)))):
            raise CellError(
                columns[1].name,
                int(bad[0]),
                "the model has no history of this series. Tune again with its rows.",
            )
        if len(bad := np.flatnonzero(np.isnan(values[:, 0]))):
            raise CellError(columns[0].name, int(bad[0]), "a forecast needs a time. Fill it in.")
        steps = (
            np.floor(self.calendar.positions(values[:, 0]) + 0.5).astype(int) - self.ends[series]
        )
        horizon = self.spreads.shape[1]
        if len(bad := np.flatnonzero((steps < 1) | (steps > horizon))):
            first, last = map(
                self.calendar.show,
                self.calendar.times(self.ends[series[bad[0]]] + np.array([1, horizon])),
            )
            fix = (
                "Give future times only."
                if steps[bad[0]] < 1
                else "To see further, tune with a longer forecast.horizon."
            )
            raise CellError(
                columns[0].name,
                int(bad[0]),
                f"the model forecasts from {first} to {last}, "
                f"and not {self.calendar.show(values[bad[0], 0])}. {fix}",
            )
        return series, steps
