"""Exponential smoothing and the theta method, on series whose seasons are taken out.

No optimiser runs. Every series is smoothed at each point of a grid, and the forecasts are averaged
by their likelihood. The points that suit most series get a head start, which helps the short ones.
"""

from itertools import product

import numpy as np

from sweepwright.core.arrays import Array, softmax
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tables import blocks, mean_of, starts_of, trailing_means

LEVEL_RATES = (0.015, 0.05, 0.12, 0.22, 0.35, 0.55, 0.8, 1.0)
# How fast the slope follows, as a share of the level's rate, and what is left of it after a step.
TRENDS = {
    "none": [(0.0, 0.0)],
    "drift": [(0.0, 1.0)],
    "linear": [(0.0, 1.0), (0.03, 1.0), (0.15, 1.0)],
    "damped": [(0.0, 0.0), (0.01, 0.985), (0.08, 0.95), (0.3, 0.85)],
}
MOST_STEPS, FIRST_STEPS = 700, 24


@storable("forecasting.smoothing")
class Smoothing:
    """A level and a slope that follow each series.

    Attributes
    ----------
    trend : one of `TRENDS`.
    seasons, is_ratio, half_life : which cycles are taken out, and how.
    fits_slope : whether the slope starts from a line through all steps, and not the first few.
    slope_share : how much of that slope it starts with.
    steps_scored : the grid is judged on the mean of so many steps ahead.
    """

    trend: str
    seasons: str
    is_ratio: bool
    half_life: float
    fits_slope: bool = True
    slope_share: float = 1.0
    steps_scored: int = 1

    def forecast(self, history: History) -> SeriesForecast:
        """Level, slope and seasons, carried on."""
        adjusted = history.last(MOST_STEPS).without_seasons(
            self.seasons, self.is_ratio, self.half_life
        )
        return SeriesForecast(adjusted.with_seasons(self._ahead(adjusted.values, history.reach)))

    def _ahead(self, values: Array, reach: int) -> Array:
        values = values[:, -MOST_STEPS:]
        centres = mean_of(values, otherwise=0)[:, None]
        values = (values - centres).astype(np.float32)
        points = [(rate, *trend) for rate, trend in product(LEVEL_RATES, TRENDS[self.trend])]
        grid = np.array(points, np.float32).T[:, :, None]
        parts = [
            self._run(values[part], *grid) for part in blocks(len(values), len(points), 40_000)
        ]
        levels, slopes, squares = (np.hstack(arrays).T for arrays in zip(*parts, strict=True))
        counts = (~np.isnan(values)).sum(axis=1, keepdims=True) / self.steps_scored**0.7
        weights = _posterior(-counts / 2 * np.log(squares.astype(float) + 1e-20))
        travel = (grid[2] ** np.arange(1, reach + 1)).cumsum(axis=1)
        return centres + (weights * levels).sum(axis=1, keepdims=True) + (weights * slopes) @ travel

    def _run(
        self, values: Array, rate: Array, slope_rate: Array, damping: Array
    ) -> tuple[Array, Array, Array]:
        """The last level and slope, and the sum of squared errors, by grid point and series."""
        starts, length, scored = starts_of(values), values.shape[1], self.steps_scored
        level, first_slope = self._first_state(values, starts, rate, damping)
        slope, squares = np.zeros_like(level), np.zeros_like(level)
        is_present = np.ascontiguousarray(~np.isnan(values).T, np.float32)
        last_scored = np.minimum(np.arange(length) + scored - 1, length - 1)
        coming = trailing_means(values, scored)[:, last_scored] if scored > 1 else values
        observed, coming = (np.nan_to_num(v.T).astype(np.float32, "C") for v in (values, coming))
        travel = (damping ** np.arange(scored, dtype=np.float32)).cumsum(axis=1) - 1
        mean_travel, slope_rate = travel.mean(axis=1, keepdims=True), slope_rate * rate
        starting = set(starts.tolist())
        for column in range(starts.min(), length):
            slope *= damping
            level += slope
            if column in starting:
                slope[:, starts == column] = first_slope[:, starts == column]
            errors = (observed[column] - level) * is_present[column]
            if scored == 1:
                squares += errors**2
            elif column + scored <= length:
                squares += (coming[column] - level - slope * mean_travel) ** 2 * is_present[column]
            level += rate * errors
            slope += slope_rate * errors
        return level, slope, squares

    def _first_state(
        self, values: Array, starts: Array, rate: Array, damping: Array
    ) -> tuple[Array, Array]:
        """The level is smoothed backwards over the first steps, at the same rate."""
        steps = np.arange(FIRST_STEPS)
        padded = np.pad(values, [(0, 0), (0, FIRST_STEPS)], constant_values=np.nan)
        first = np.take_along_axis(padded, starts[:, None] + steps, 1)
        slope = self.slope_share * _slopes(values if self.fits_slope else first) * (damping > 0)
        is_present, shares = ~np.isnan(first.T), (1 - 0.9 * rate) ** steps
        weighted = shares @ np.nan_to_num(first.T) - slope * ((shares * steps) @ is_present)
        level = weighted / (shares @ is_present + 1e-30)
        return level.astype(np.float32), slope.astype(np.float32)


def _slopes(values: Array) -> Array:
    """Of a line through each series. A few points say little of it, so theirs is shrunk."""
    times = np.where(np.isnan(values), np.nan, np.arange(values.shape[1], dtype=np.float32))
    times -= mean_of(times)[:, None]
    return mean_of(times * values, otherwise=0) / (mean_of(times**2, otherwise=0) + 1)


def _posterior(log_likelihoods: Array) -> Array:
    """Each series' weights on the grid, with a prior that is learned from all series."""
    count, points = log_likelihoods.shape
    prior = np.full(points, 1 / points)
    for _ in range(3):
        weights = softmax(log_likelihoods + np.log(prior))
        prior = (weights.sum(axis=0) + 10 / points) / (count + 10)
    return weights
