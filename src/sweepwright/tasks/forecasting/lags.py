"""Turns series into rows for a regressor: one row for each origin and step ahead.

Values are taken relative to the level at the origin, so a tree can follow a trend past anything
that it was trained on.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.models.date_encoders import calendar_parts
from sweepwright.tasks.forecasting.calendar import Calendar
from sweepwright.tasks.forecasting.tuned import FORECASTING


@dataclass(frozen=True)
class LagRows:
    """A regressor's rows. A prediction `z` for one stands for `level + unit * z`."""

    values: Array
    level: Array
    unit: Array


class Lags:
    """Makes lag and calendar features from a panel's filled `history` and its `ends`."""

    def __init__(self, history: Array, ends: Array, calendar: Calendar, season: int) -> None:
        self._history, self._ends, self._calendar, self._season = history, ends, calendar, season
        frame = pd.DataFrame(history.T)
        self._window = window = max(season, 4)
        self._levels = frame.rolling(window, min_periods=1).mean().to_numpy().T
        self._near = frame.rolling(max(3, min(window // 4, 30)), min_periods=1).mean().to_numpy().T
        deviations = (frame - frame.rolling(window, min_periods=1).mean()).abs()
        moves = deviations.rolling(3 * window, min_periods=1).mean()
        sizes = frame.abs().expanding().mean()
        self._units = (moves + 0.02 * sizes + 1e-12).to_numpy().T

    def rows(self, series: Array, origins: Array, steps: Array) -> LagRows:
        """The features for each series, origin and step ahead.

        An origin is a column of the history, and nothing after it is used.
        """

        def at(table: Array, columns: Array) -> Array:
            return np.where(columns >= 0, table[series, columns.clip(0)], np.nan)

        history, season = self._history, self._season
        level, unit = at(self._levels, origins), at(self._units, origins)
        relative = [at(history, origins - lag) - level for lag in range(FORECASTING.recent_lags)]
        relative += [
            at(self._near, origins) - level,
            *(level - at(self._levels, origins - back * self._window) for back in (1, 2)),
        ]
        relative.append(relative[-2] * steps / self._window)
        if season > 1:
            first = -(-steps // season)
            same_phase = [
                origins + steps - (first + back) * season
                for back in range(FORECASTING.seasons_back)
            ]
            earlier = [
                origins - (first + back) * season for back in range(FORECASTING.seasons_back)
            ]
            # What followed the same point of earlier seasons, relative to the level then.
            relative += [
                at(history, then) - at(self._levels, start)
                for then, start in zip(same_phase, earlier, strict=True)
            ]
            relative += [at(history, same_phase[0]) - level]
            relative += [
                at(table, origins) - at(table, origins - season) for table in (history, self._near)
            ]
        positions = self._ends[series] - (history.shape[1] - 1 - origins) + steps
        scaled = [(column / unit).clip(-20, 20) for column in relative]
        values = np.column_stack([*scaled, steps, *self._timing(positions)])
        return LagRows(values, level, unit)

    def _timing(self, positions: Array) -> list[Array]:
        cycles = [
            cycle
            for cycle in {self._season, *self._calendar.seasons()}
            if 1 < cycle <= self._history.shape[1] / 1.5
        ]
        if self._calendar.unit == "number":
            cycles = [cycle for cycle in cycles if cycle == self._season]
        angles = [
            2 * np.pi * harmonic * positions / cycle
            for cycle in sorted(cycles)
            for harmonic in (1, 2, 3)
            if 2 * harmonic <= cycle
        ]
        columns = [*map(np.sin, angles), *map(np.cos, angles)]
        if self._calendar.unit in ("second", "weekday") and self._calendar.step <= 86400:
            columns += calendar_parts(self._calendar.times(positions), np.floor)[1:4]
        return columns
