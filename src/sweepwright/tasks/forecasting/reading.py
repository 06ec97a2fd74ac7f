"""From a table's rows to a panel: for training, and for a newer history."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError, InputError, listed
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.data.columns import MISSING
from sweepwright.data.dates import DAY
from sweepwright.tasks.forecasting.absence import closed_phases, looks_like_sales
from sweepwright.tasks.forecasting.layout import Layout, are_categories
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.roster import Roster, combinations
from sweepwright.tasks.forecasting.tables import median_of, rolled, starts_of

MOST_CELLS = 100_000_000
FEW_STEPS = 4
_UNDO_ZEROS = pipeline_line("forecast", "absent", "unknown")


class PanelReader:
    """Lays encoded rows out by series and time. A row with no target gives only known columns.

    Attributes
    ----------
    layout : the given one, with what was guessed about absent times.
    assumed : by series, step ahead and known column, whether the table had no value.
    planned_rows : how many rows lie after their series' last value.
    findings : what was guessed, and which series are odd.
    """

    def __init__(self, layout: Layout, columns: list[Any], values: Array, y: Array) -> None:
        self.layout, self._columns, self._calendar = layout, columns, layout.calendar
        self.findings: list[Finding] = []
        times, codes, known = layout.split(columns, values)
        has_target = ~np.isnan(y) & ~np.isnan(times)
        self._refuse_unnamed(codes, has_target)
        positions = self._calendar.nearest(np.nan_to_num(times))
        is_used = ~np.isnan(times) & ~self._strays(times, positions, has_target)
        series, self._keys = self._series_with_history(codes, has_target & is_used)
        rows = np.flatnonzero(is_used & (series >= 0))
        self._series, self._positions, self._y = series[rows], positions[rows], y[rows]
        self._merge_repeats(times[rows])
        table, self.roster = self._lay_out()
        self.panel, self.assumed = self._with_known(table, known[rows])
        self._note_young(table)
        self.planned_rows = int((self._positions > self.roster.ends[self._series]).sum())
        if self.planned_rows and known.shape[1]:
            message = f"{self.planned_rows:,} later rows have no target, and are taken as the plan."
            self._note("plan", message)

    def _note(self, kind: str, message: str, undo: str | None = None) -> None:
        self.findings.append(Finding(kind, None, message, undo, True))

    def _named(self, series: Array) -> str:
        names = self.layout.names(self._columns, self._keys[series[:5]])
        return listed(names) + (f" and {len(series) - 5:,} more" if len(series) > 5 else "")

    def _refuse_unnamed(self, codes: Array, has_target: Array) -> None:
        for column, keys in zip(self._columns[self.layout.keys], codes.T, strict=True):
            if len(blank := np.flatnonzero((keys == MISSING) & has_target)):
                raise CellError(column.name, int(blank[0]), "the series has no name. Fill it in.")
            if (keys == column.unseen).any():
                raise InputError(
                    f"{column.name!r} has more names than the limit of {len(column.levels):,}. "
                    "Split the table."
                )

    def _strays(self, times: Array, positions: Array, has_target: Array) -> Array:
        """A weekend among weekdays, and the few rows that lie ages from all others."""
        is_stray = self._calendar.is_day_off(np.nan_to_num(times))
        different = np.sort(pd.unique(positions[has_target]))
        if len(distances := np.diff(different)):
            widest = distances.argmax()
            is_later = positions > different[widest]
            share = is_later[has_target].mean()
            is_far = distances[widest] > max(50, 0.6 * distances.sum())
            if is_far and min(share, 1 - share) < 0.03:
                is_stray |= is_later == (share < 0.5)
        if len(rows := np.flatnonzero(is_stray & has_target)):
            shown = listed(map(self._calendar.show, np.unique(times[rows])), 3)
            self._note(
                "stray_times",
                f"The other rows are {self._calendar}, so {len(rows):,} at {shown} are left out. "
                "Correct them if they are mistyped.",
            )
        return is_stray

    def _series_with_history(self, codes: Array, has_target: Array) -> tuple[Array, Array]:
        """Each row's series, or -1 if that has no value at all, and each series' codes."""
        series, keys = combinations(codes)
        has_history = np.bincount(series[has_target], minlength=len(keys)) > 0
        if not has_history.any():
            raise InputError("No row has both a time and a target. Fill them in.")
        if len(empty := keys[~has_history & (keys != MISSING).all(axis=1)]):
            names = listed(self.layout.names(self._columns, empty))
            self._note("no_history", f"These series have no value yet, and no forecast: {names}.")
        return np.where(has_history, has_history.cumsum() - 1, -1)[series], keys[has_history]

    def _merge_repeats(self, times: Array) -> None:
        """Averages the hour that comes twice when clocks go back. Refuses any other repeat."""
        rows = np.flatnonzero(~np.isnan(self._y))
        span = np.ptp(self._positions) + 1
        cells = pd.Series(self._series[rows] * span + self._positions[rows] % span)
        if not (np.diff(np.sort(cells.to_numpy())) == 0).any():
            return
        repeats = rows[cells.duplicated().to_numpy()]
        shown = self._calendar.show(times[repeats[0]])
        if not self._calendar.are_clock_changes(times[repeats]):
            where, fix = "", ", or set forecast.series if the table holds several series"
            if self.layout.key_count:
                where = f" in the series {self._named(self._series[repeats[:1]])}"
                fix = ", or add the column that tells them apart to forecast.series"
            raise InputError(
                f"The time {shown} is repeated{where} ({len(repeats):,} repeated times in all). "
                f"Keep one row for each time{fix}."
            )
        self._y[rows] = pd.Series(self._y[rows]).groupby(cells).transform("mean")
        message = f"{shown} comes twice, as when daylight saving ends, so its rows are averaged."
        self._note("clock_change", message)

    def _cells(self, ends: Array, length: int, reach: int = 0) -> tuple[Array, tuple[Array, Array]]:
        """The rows that lie in a table of that length, and their series and columns there."""
        columns = length - 1 - (ends[self._series] - self._positions)
        rows = np.flatnonzero((columns >= 0) & (columns < length + reach))
        return rows, (self._series[rows], columns[rows])

    def _table(self, ends: Array) -> tuple[Array, Array]:
        """The values by series and time, and where a series that has started has no row."""
        has_value = ~np.isnan(self._y)
        length = int((ends[self._series] - self._positions)[has_value].max()) + 1
        layers = 1 + len(self._columns[self.layout.known])
        if (length + self.layout.horizon) * len(ends) * layers > MOST_CELLS:
            raise InputError(
                f"The series span {length:,} steps ({self._calendar}), which makes over "
                f"{MOST_CELLS:,} cells. Look for a mistyped date, or leave out the oldest rows."
            )
        values, is_absent = np.full((len(ends), length), np.nan), np.ones((len(ends), length), bool)
        rows, (series, columns) = self._cells(ends, length)
        is_absent[series, columns] = False
        kept = has_value[rows]
        values[series[kept], columns[kept]] = self._y[rows[kept]]
        return values, is_absent & (np.arange(length) > starts_of(values)[:, None])

    def _lay_out(self) -> tuple[Array, Roster]:
        has_value = ~np.isnan(self._y)
        ends = np.full(len(self._keys), self._positions.min())
        np.maximum.at(ends, self._series[has_value], self._positions[has_value])
        values, is_absent = self._table(ends)
        roster = self._roster(ends, self._closures(values, ends))
        self._settle_absence(values, is_absent & ~_closed_cells(roster, values))
        if self.layout.absent == "zero":
            self._note_silent(values, ends.max() - ends)
            ends = np.full_like(ends, ends.max())
            values, is_absent = self._table(ends)
            values[is_absent] = 0
            roster = self._roster(ends, roster.closed)
        values[_closed_cells(roster, values) & (values == 0)] = np.nan
        if len(ended := np.flatnonzero(roster.is_ended)):
            last = self._calendar.show(self._calendar.times(ends[ended[0]]))
            self._note(
                "ended_series",
                f"These series end well before the others, the first on {last}, and are left out "
                f"of the coming horizon: {self._named(ended)}.",
                pipeline_line("forecast", "absent", "zero"),
            )
        return values, roster

    def _roster(self, ends: Array, closed: Array | None) -> Roster:
        """The present is where most series end, unless many go on beyond it."""
        different, counts = np.unique(ends, return_counts=True)
        grace = max(2, self.layout.horizon // 4)
        near_last = different >= different[-1] - grace
        common = different[-1 - counts[::-1].argmax()]
        if counts[near_last].sum() >= max(0.1 * len(ends), counts.max() / 2):
            common = different[near_last & (counts >= counts[near_last].max() / 2)][-1]
        delays = (common - ends) * ((ends > common + grace).mean() <= 0.1)
        missed = delays
        if closed is not None:  # a shop that has closed for the weekend has not ended
            week = closed.shape[1]
            openings = rolled(~closed, -ends - 1).cumsum(axis=1)
            missed = np.where(
                delays <= week, openings[np.arange(len(ends)), (delays - 1) % week], delays
            )
        return Roster(self._keys, ends, delays, (missed > grace) & (delays > grace), closed)

    def _closures(self, values: Array, ends: Array) -> Array | None:
        if (values < 0).mean() > 0.05:
            self.layout = replace(self.layout, finds_closures=False)
        if not (self.layout.finds_closures and (week := self._calendar.week)):
            return None
        if self._calendar.unit == "weekday":
            message = "The steps are weekdays, so a weekend's forecast is 0."
            self._note("closed", message, _UNDO_ZEROS)
        closed = closed_phases(values, ends, week)
        if not closed.any():
            return None
        times = self._calendar.times(np.flatnonzero(closed.any(axis=0)))
        spelling = "%A" if self._calendar.duration >= DAY else "%a %H:%M"
        shown = listed(pd.to_datetime(times, unit="s").strftime(spelling))
        message = f"{closed.any(axis=1).sum():,} series look closed at {shown}, and get 0 then."
        self._note("closed", message, _UNDO_ZEROS)
        return closed

    def _settle_absence(self, values: Array, is_absent: Array) -> None:
        if self.layout.absent or not (count := int(is_absent.sum())):
            return
        share = count / (count + (~np.isnan(values)).sum())
        message = f"{count:,} times ({share:.1%}) have no row"
        if looks_like_sales(values, is_absent):
            self.layout = replace(self.layout, absent="zero")
            message += ", and the target is never zero, so they count as zero."
            self._note("absent", message, _UNDO_ZEROS)
        else:
            self.layout = replace(self.layout, absent="unknown")
            undo = pipeline_line("forecast", "absent", "zero")
            self._note("absent", f"{message}. They count as unknown, and not as zero.", undo)

    def _note_silent(self, values: Array, silences: Array) -> None:
        """Names the series whose last rows are too long ago for how often they had one."""
        rates = (~np.isnan(values)).sum(axis=1) / (values.shape[1] - starts_of(values) + 1)
        if len(silent := np.flatnonzero((silences * rates > 12) & (silences > FEW_STEPS))):
            message = "These series seem to have ended, and count as zero since"
            self._note("ended_series", f"{message}: {self._named(silent)}.", _UNDO_ZEROS)

    def _note_young(self, values: Array) -> None:
        counts = values.shape[1] - starts_of(values)
        if len(young := np.flatnonzero(counts <= min(FEW_STEPS, counts.max() // 2))):
            message = f"These series have {FEW_STEPS} steps or fewer, so their forecasts are rough"
            self._note("new_series", f"{message}: {self._named(young)}.")

    def _with_known(self, values: Array, known: Array) -> tuple[Panel, Array]:
        (count, length), ends = values.shape, self.roster.ends
        reach = self.layout.horizon + int(self.roster.catch_up.max())
        layers = np.full((count, length + reach, known.shape[1]), np.nan, np.float32)
        if known.shape[1]:
            rows, cells = self._cells(ends, length, reach)
            layers[cells] = known[rows]
        assumed = np.isnan(layers[:, length:])
        columns = self._columns[self.layout.known]
        if holidays := self.layout.holidays:
            first = ends.min() - length + 1
            by_time = holidays.layers(self._calendar, np.arange(first, ends.max() + reach + 1))
            times = (ends - ends.min())[:, None] + np.arange(length + reach)
            layers = np.concatenate([layers, by_time.astype(np.float32)[times]], axis=2)
            columns = [*columns, *holidays.columns()]
        # From the last stretch alone, since a price may have moved on.
        usual = median_of(layers[:, :length][:, -max(52, 8 * reach) :])
        is_category = are_categories(columns)
        usual = np.where(np.isnan(usual), np.nan_to_num(median_of(usual.T)), usual)
        np.copyto(layers, usual[:, None], where=np.isnan(layers))
        return Panel(values, layers, usual, is_category, ends, self._calendar, reach), assumed


def _closed_cells(roster: Roster, values: Array) -> Array:
    positions = roster.ends[:, None] + np.arange(1 - values.shape[1], 1)
    return roster.is_closed(np.arange(len(values))[:, None], positions)
