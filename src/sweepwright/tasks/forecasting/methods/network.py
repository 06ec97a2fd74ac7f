"""One network for all series, from a window of a series to all of its next steps at once."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.models.predictors.dense import Dense
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.methods.lags import ZERO_UNIT
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tables import mean_of


@storable("forecasting.window_network")
class WindowNetwork:
    """Predicts `horizon` steps from the last `window`, as moves from a naive forecast.

    That repeats the last `season` if it is above 1, and is else the mean of the last `span` steps.
    The network also gets the origin's phase in each of the `cycles`. If it `adjusts`, it sees the
    series without their seasons.
    """

    window: int
    horizon: int
    season: int
    span: int
    cycles: list[int]
    is_logged: bool
    adjusts: bool
    network: Dense | None = None

    def forecast(self, history: History) -> SeriesForecast:
        """Past its own horizon, it goes on from its forecast."""
        assert self.network is not None
        history = self.seen(history)
        path, series = history.filled[:, -self.window :], np.arange(len(history.ends))
        length = path.shape[1]
        zeros = history.zeros.mean(series, 0 * series + history.values.shape[1] - 1, self.window)
        for done in range(0, history.reach, self.horizon):
            origins = np.full(len(series), length + done - 1)
            x, naive, unit = self.inputs(path, series, origins, history.ends + done, zeros)
            path = np.hstack([path, naive + unit * self.network.scores(x)])
        return SeriesForecast(history.with_seasons(path[:, length : length + history.reach]))

    def seen(self, history: History) -> History:
        """What its windows are cut from."""
        return history.without_clear_seasons() if self.adjusts else history

    def inputs(
        self, filled: Array, series: Array, origins: Array, positions: Array, zeros: Array
    ) -> tuple[Array, Array, Array]:
        """The inputs, the naive forecast and its unit.

        Each window is given by its series, last column, calendar position and share of zeros.
        """
        zeros = np.nan_to_num(zeros)[:, None]
        padded = np.pad(filled, [(0, 0), (self.window - 1, 0)], constant_values=np.nan)
        windows = sliding_window_view(padded, self.window, axis=1)[series, origins]
        level = mean_of(windows[:, -self.span :], otherwise=0)[:, None]
        moves = (windows - level).astype(np.float32)
        steps = mean_of(np.abs(np.diff(moves)), otherwise=0)[:, None]
        spread = mean_of(np.abs(moves), otherwise=0)[:, None]
        unit, naive = (
            (steps + spread) / 2 + ZERO_UNIT * zeros + 1e-9,
            np.repeat(level, self.horizon, axis=1),
        )
        parts = [moves / unit]
        if self.season > 1:
            last = np.nan_to_num(moves[:, -self.season :])
            changes = moves[:, self.season :] - moves[:, : -self.season]
            misses = mean_of(np.abs(changes))[:, None]
            shape = last / unit
            unit = np.where(np.isnan(misses), unit, misses + 0.002 * unit + ZERO_UNIT * zeros)
            parts = [changes / unit, shape]
            naive = naive + last[:, np.arange(self.horizon) % self.season]
        # A series' own size counts its later steps too, so no input may show it.
        magnitude = 1 if self.is_logged else np.abs(level) + spread + 1e-9
        sizes = [
            np.log((size / magnitude).clip(max=10) + 1e-3) / 2 + 1 for size in (unit, steps, spread)
        ]
        shares = [np.isnan(windows).mean(axis=1, keepdims=True), zeros]
        angles = 2 * np.pi * positions[:, None] / np.array(self.cycles, float)
        columns = [*parts, *sizes, *shares, np.sin(angles), np.cos(angles)]
        x = np.nan_to_num(np.hstack(columns, dtype=np.float32), copy=False).clip(-10, 10)
        return x, naive, unit
