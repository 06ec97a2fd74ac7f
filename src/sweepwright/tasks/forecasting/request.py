"""What a forecasting algorithm is fitted on."""

from dataclasses import dataclass

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.data.schema import Schema
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.tuned import FORECASTING
from sweepwright.tuning.objective import Job


@dataclass(frozen=True)
class SeriesRequest:
    """The data and the limits of one fit.

    Attributes
    ----------
    history : the `panel` on the member's scale.
    known_schema : describes the panel's known layers.
    stakes : what an error of one unit of the history costs in each series, by the metric.
    wants_mean : whether the metric rewards the mean, and not the median.
    timer : for the fit, which leaves the job time to forecast.
    """

    panel: Panel
    history: History
    known_schema: Schema
    horizon: int
    stakes: Array
    wants_mean: bool
    seed: int
    job: Job
    timer: Timer

    def weights(self, series: Array, units: Array, levels: Array, power: int = 0) -> Array:
        """For training rows whose target is in these `units` around `levels`. Their mean is one.

        They follow the metric, which squares the units if it rewards the mean, and hold nothing of
        what comes after a row's origin.
        """
        units = units * np.exp(levels) if self.history.is_logged else units
        weights = (self.stakes[series] * units) ** (power or 1 + self.wants_mean)
        for _ in range(3):  # each cut lowers the mean
            weights = weights.clip(max=FORECASTING.heaviest_row * weights.mean()) + 1e-300
        return weights / weights.mean()

    def origins(self, most: int) -> tuple[Array, Array]:
        """A sample of the series and columns that have some history, and a step after them.

        A missing one would be interpolated from later values, the target among them.
        """
        values = self.history.values
        ages = np.arange(values.shape[1]) - self.history.starts[:, None]
        is_usable = ~np.isnan(values)
        is_usable[:, -1] = False
        for least in (min(max(self.history.seasons.main, 4), self.history.usual_length // 3), 1):
            cells = np.flatnonzero(is_usable & (ages >= least))
            if len(cells) >= FORECASTING.least_origins:
                return np.divmod(cells[sample_rows(len(cells), most, self.seed)], values.shape[1])
        raise TrialError("the series are too short to train on")

    def targets(self, series: Array, columns: Array) -> Array:
        """The history's values there, and NaN past its end."""
        values = self.history.values
        return np.where(
            columns < values.shape[1], values[series, columns % values.shape[1]], np.nan
        )
