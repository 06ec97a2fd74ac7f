"""A linear model of each series' next step on its earlier ones, fed its own forecasts."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.ridge import shrunk
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tables import blocks, lagged, mean_of, trailing_means

MOST_STEPS = 1000


@storable("forecasting.autoregression")
class Autoregression:
    """On the last `recent` steps, and those around the same phase of earlier seasons.

    Values count from their recent mean. Each series' coefficients are drawn towards those of all
    series, as if by `prior_steps` further steps. If it `adjusts`, steady seasons go first.
    """

    recent: int
    seasons: str
    prior_steps: float
    adjusts: bool

    def forecast(self, history: History) -> SeriesForecast:
        """Step by step, and leaving its range not much faster than a series has crossed it."""
        history = history.without_clear_seasons() if self.adjusts else history
        cycles = [c for c in history.cycles(self.seasons) if 2 * c <= history.usual_length]
        lags = self._lags(cycles, history.usual_length)
        window = max([*cycles[:1], self.recent + 1])
        kept = slice(-max(MOST_STEPS, 6 * lags.max()), None)
        values, filled = history.values[:, kept], history.filled[:, kept]
        coefficients, units = self._fit(values, filled, lags, window)
        depth = max(lags.max(), window)
        path = np.pad(filled, [(0, 0), (depth, history.reach)], constant_values=np.nan)
        path = path[:, -depth - history.reach :].copy()
        for column in range(depth, path.shape[1]):
            level = mean_of(path[:, column - window : column])
            inputs = np.nan_to_num(path[:, column - lags] - level[:, None])
            moves = (inputs * coefficients[:, 1:]).sum(axis=1) + units * coefficients[:, 0]
            path[:, column] = level + moves
        low, high = np.fmin.reduce(filled, axis=1)[:, None], np.fmax.reduce(filled, axis=1)[:, None]
        lengths = (~np.isnan(filled)).sum(axis=1, keepdims=True).clip(1)
        room = (high - low) * (0.1 + 1.5 * np.arange(1, history.reach + 1) / lengths)
        return SeriesForecast(history.with_seasons(path[:, depth:].clip(low - room, high + room)))

    def _lags(self, cycles: list[int], length: int) -> Array:
        lags = set(range(1, self.recent + 1))
        for size in cycles:
            lags |= {size - 1, size, size + 1, size + 2}
            for multiple in range(2 * size, min(3 * size, length // 2) + 1, size):
                lags |= {multiple, multiple + 1}
        return np.array(sorted(lags))

    def _fit(self, values: Array, filled: Array, lags: Array, window: int) -> tuple[Array, Array]:
        """Each series' coefficients, with a constant first, and the unit of that."""
        count, length = values.shape
        levels = lagged(trailing_means(filled, window), 1)
        units = np.sqrt(mean_of((values - levels) ** 2, otherwise=0)) + 1e-9
        ages = (~np.isnan(filled)).cumsum(axis=1)
        least_ages = np.clip(ages[:, -1:] // 2, 2, lags.max())
        is_used = ~np.isnan(values) & (ages > least_ages)
        width = len(lags) + 1
        products = np.empty((count, width + 1, width + 1))
        for part in blocks(count, length * width):
            inputs = [lagged(filled[part], lag) for lag in lags]
            columns = np.stack([levels[part], *inputs, values[part]], axis=1) - levels[part, None]
            columns = (columns / units[part, None, None]).astype(np.float32).clip(-6, 6)
            columns[:, 0] = 1
            columns = np.where(is_used[part, None] & ~np.isnan(columns), columns, 0)
            products[part] = columns @ columns.transpose(0, 2, 1)
        grams, moments = products[:, :-1, :-1], products[:, :-1, -1]
        gram, identity = grams.sum(axis=0), np.eye(width)
        pooled = shrunk(gram, moments.sum(axis=0), np.zeros(width), identity)
        # Series that the shared model fits well are not held to it by the noise of the others.
        errors = products[:, -1, -1] - 2 * moments @ pooled + grams @ pooled @ pooled
        noise = (errors / np.maximum(is_used.sum(axis=1), 1)).clip(1e-4)
        precisions = self.prior_steps * noise[:, None, None] * identity
        return shrunk(grams, moments, pooled, precisions), units
