"""Forecasts with nothing to fit."""

import numpy as np

from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tables import by_cycle, mean_of, median_of


@storable("forecasting.naive")
class Naive:
    """The mean, or the median, of the same phase in the last `cycles` seasons.

    With a `season` of 1, that is a moving average.
    """

    season: int = 1
    cycles: int = 1
    is_median: bool = False

    def forecast(self, history: History) -> SeriesForecast:
        """A series that is shorter than the season repeats its last value."""
        recent = by_cycle(history.filled[:, -self.cycles * self.season :], self.season)
        by_phase = median_of(recent) if self.is_median else mean_of(recent)
        by_phase = np.where(np.isnan(by_phase), history.filled[:, -1:], by_phase)
        return SeriesForecast(by_phase[:, np.arange(history.reach) % self.season])
