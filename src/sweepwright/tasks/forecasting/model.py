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
    """One ensemble member's forecast, by series and step ahead.

    It is `level`, plus `unit` times what `regressor` makes of `lags` and the columns known in
    advance. With `is_logged`, that is the forecast's logarithm.
    """

    level: Array
    unit: Array | None = None
    lags: Array | None = None
    regressor: FoldModel | None = None
    is_logged: bool = False

    def predict(self, series: Array, steps: Array, known: Array) -> Array:
        """The forecast for each row's series, steps ahead (from 1) and known columns."""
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
    """A fitted forecaster, for the times within the horizon after each series' history.

    A row holds the time, the series (if `has_series`), and the columns known in advance.

    Attributes
    ----------
    ends : each series' last position on the `calendar`.
    forecasts, weights : the ensemble's members, and their shares.
    spreads : the expected error, by series and step ahead.
    conformal : scales that error to an interval.
    least : no prediction or bound is below it.
    interval : the share of values that the bounds should hold, unless another is asked for.

    Examples
    --------
    >>> model = sweepwright.load("runs/sales")
    >>> future = pandas.read_csv("future.csv")
    >>> model.predict(future)
    >>> model.predict_frame(future, interval=0.8)  # prediction, lower and upper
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
        """The names of the columns that `answer` gives."""
        return ["prediction", "lower", "upper"]

    def outputs(self, rows: Rows) -> Array:
        """The predictions for encoded rows, as one column."""
        return self.answer(rows)["prediction"][:, None]

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        """Each row's prediction and bounds. Refuses an unknown series or a time out of reach."""
        series, steps = self._located(rows.values)
        known = rows.values[:, 1 + self.has_series :]
        return self.ahead(series, steps, known, self.interval if interval is None else interval)

    def ahead(self, series: Array, steps: Array, known: Array, interval: float) -> Answers:
        """The predictions and bounds for rows that are located already.

        Parameters
        ----------
        series, steps : each row's index of its series, and its steps ahead, from 1.
        known : each row's columns that are known in advance.
        interval : the share of values that the bounds should hold.
        """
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
        """Warnings about values unlike those of training, in any column but the time."""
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
        positions = np.floor(self.calendar.positions(values[:, 0]) + 0.5).astype(int)
        steps = positions - self.ends[series]
        horizon = self.spreads.shape[1]
        if len(bad := np.flatnonzero((steps < 1) | (steps > horizon))):
            row = int(bad[0])
            first, last = self.calendar.times(self.ends[series[row]] + np.array([1, horizon]))
            fix = "To see further, tune with a longer forecast.horizon."
            if steps[row] < 1:
                fix = "Give future times only."
            show = self.calendar.show
            raise CellError(
                columns[0].name,
                row,
                f"the model forecasts from {show(first)} to {show(last)}, "
                f"and not {show(values[row, 0])}. {fix}",
            )
        return series, steps
