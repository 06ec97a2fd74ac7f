"""Croston's method and its kin, for series with many zeros."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.methods.smoothing import MOST_STEPS
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tables import mean_of


@storable("forecasting.croston")
class Croston:
    """Smooths the size of a demand apart from how often one comes.

    `classic` smooths the time between demands, and `sba` takes off its bias (Syntetos and Boylan).
    `tsb` smooths the chance of one at every step, so it sees a product die (Teunter and others).
    """

    variant: str
    rate: float
    seasons: str

    def forecast(self, history: History) -> SeriesForecast:
        """The mean demand in a step."""
        adjusted = history.last(MOST_STEPS).without_seasons(self.seasons, True, 10)
        return SeriesForecast(adjusted.with_seasons(self._ahead(adjusted.values, history.reach)))

    def _ahead(self, values: Array, reach: int) -> Array:
        is_present, is_demand = ~np.isnan(values), np.nan_to_num(values) != 0
        sizes = self._smoothed(np.where(is_demand, values, np.nan))
        if self.variant == "tsb":
            means = sizes * self._smoothed(np.where(is_present, is_demand, np.nan))
        else:
            steps = is_present.cumsum(axis=1)
            latest = np.maximum.accumulate(np.where(is_demand, steps, 0), axis=1)
            waits = np.where(is_demand, np.diff(latest, prepend=0), np.nan)
            means = sizes / self._smoothed(waits).clip(1)
            means *= 1 - self.rate / 2 if self.variant == "sba" else 1
        return np.repeat(means[:, None], reach, axis=1)

    def _smoothed(self, values: Array) -> Array:
        """The last state over the values that are present, starting from their mean."""
        is_present = ~np.isnan(values)
        counts = is_present.sum(axis=1)
        later = counts[:, None] - is_present.cumsum(axis=1)
        decay = (1 - self.rate) ** np.arange(values.shape[1] + 1)
        recent = self.rate * (decay[later] * np.nan_to_num(values)).sum(axis=1)
        return recent + decay[counts] * mean_of(values, otherwise=0)
