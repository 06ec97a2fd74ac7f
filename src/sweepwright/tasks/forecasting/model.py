"""A fitted forecaster."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError, InputError, listed
from sweepwright.core.machine import cpu_limit
from sweepwright.core.storable import storable
from sweepwright.data.cells import texts_of
from sweepwright.data.schema import Cells, Rows
from sweepwright.data.target import Target
from sweepwright.models.base import Answers, Model
from sweepwright.models.intervals import Conformal, with_interval
from sweepwright.tasks.forecasting import methods  # noqa: F401 (a file may hold any of them)
from sweepwright.tasks.forecasting.bounds import ErrorModel
from sweepwright.tasks.forecasting.layout import Layout
from sweepwright.tasks.forecasting.member import Member
from sweepwright.tasks.forecasting.outlook import Outlook
from sweepwright.tasks.forecasting.upgrade import from_version_1

Tell = Callable[[str], None]


@dataclass(frozen=True)
class _Located:
    """Rows as their series, steps ahead and known columns. An odd series has no answer."""

    series: Array
    steps: Array
    known: Array
    is_day_off: Array
    is_answered: Array


@storable("forecasting.model", 2, from_version_1)
class Forecaster(Model):
    """A fitted forecaster, for the times within the horizon after its history.

    Attributes
    ----------
    layout : which columns hold the time, name the series, and are known in advance.
    members, weights : the ensemble, which can forecast from any history.
    outlook : what it made of the last one.
    error_model, conformal : the expected error, and what scales that to an interval.
    least : no prediction or bound is below it.
    interval : the share of values that the bounds should hold, unless another is asked for.

    Examples
    --------
    >>> model = sweepwright.load("runs/sales")
    >>> model.forecast()  # the series, the time, prediction, lower and upper
    >>> model.predict_frame(pandas.read_csv("future.csv"), interval=0.8)
    """

    target: Target
    layout: Layout
    members: list[Member]
    outlook: Outlook
    error_model: ErrorModel
    conformal: Conformal
    least: float
    weights: list[float] = field(default_factory=list)
    interval: float = 0.9

    has_intervals = True

    def forecast(self, interval: float | None = None, tell: Tell = warnings.warn) -> pd.DataFrame:
        """The whole horizon of every series that has not ended.

        Parameters
        ----------
        interval : the share of true values that `lower` and `upper` should hold.
        tell : is given each note, such as that a known column had no future values.

        Returns
        -------
        A frame of the series' columns, the time's, `prediction`, `lower` and `upper`.

        Examples
        --------
        >>> sweepwright.load("runs/sales").forecast(interval=0.8)
        """
        layout, roster, columns = self.layout, self.outlook.roster, self.schema.columns
        names = layout.names(columns, roster.keys)
        order = np.array(sorted(range(len(names)), key=lambda index: _in_order(names[index])))
        series, steps = roster.horizon_rows(order[~roster.is_ended[order]], layout.horizon)
        keys = layout.spelled(columns, roster.keys)[series].T
        named = {c.name: key for c, key in zip(columns[layout.keys], keys, strict=True)}
        named |= layout.time.written(columns, layout.calendar.times(roster.ends[series] + steps))
        if clash := named.keys() & self.output_names():
            raise InputError(f"{clash.pop()!r} is the name of an output too. Rename that column.")
        if len(ended := np.flatnonzero(roster.is_ended)):
            tell(f"Left out, since their rows ended earlier: {listed(names[i] for i in ended)}.")
        if note := self.assumptions(series, steps):
            tell(note)
        return pd.DataFrame(named | self.ahead(series, steps, None, interval))

    def with_history(
        self, history: Any, reading: Reading | None = None, tell: Tell = warnings.warn
    ) -> Forecaster:
        """A copy that forecasts from the end of another history. Nothing is searched again.

        Parameters
        ----------
        history : a file or a frame like training's, with each series' whole history.
        reading : how the file is parsed.
        tell : is given each note on what was guessed.

        Returns
        -------
        A forecaster of the series in that history, new ones among them.

        Examples
        --------
        >>> sweepwright.load("runs/sales").with_history("pipelines/data/sales.csv").forecast()
        """
        from sweepwright.tasks.forecasting.new_history import read_history

        if not self.members:
            raise InputError(
                "This model is from a release that kept only its forecasts. "
                "Run `sweepwright resume RUN --trials 10` once, or tune again."
            )
        table = Path(history) if isinstance(history, str | Path) else self.as_table(history)
        schema, read = read_history(self.schema, self.target, self.layout, table, reading, tell)
        season = self.members[0].scale.seasons.main
        needed = min(self.outlook.length, max(2 * season, 2 * self.layout.horizon)) // 2
        if (length := read.panel.values.shape[1]) < needed:
            raise InputError(
                f"The history has {length} steps, and this model needs at least {needed}. "
                "Give the whole history, and not only the new rows."
            )
        with ThreadPoolExecutor(cpu_limit()) as threads:
            forecasts = list(threads.map(lambda member: member.forecast(read.panel), self.members))
        outlook = Outlook.of(read, forecasts, self.weights, season)
        return replace(self, schema=schema, layout=read.layout, outlook=outlook)

    def assumptions(self, series: Array, steps: Array) -> str | None:
        """A note on the known columns that have no planned value at some of these rows."""
        is_assumed = self.outlook.assumed[series, steps - 1].any(axis=0)
        columns = self.schema.columns[self.layout.known]
        names = [column.name for column, unset in zip(columns, is_assumed, strict=True) if unset]
        if not names:
            return None
        return (
            f"Where the future of {listed(names)} is not given, each series' usual value is "
            "assumed. Predict a file of future rows, or add those to the history with no target."
        )

    def output_names(self) -> list[str]:
        """The names of the columns that `answer` gives."""
        return ["prediction", "lower", "upper"]

    def outputs(self, rows: Rows) -> Array:
        """The predictions for encoded rows, as one column."""
        return self.answer(rows)["prediction"][:, None]

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        """Each row's prediction and bounds, or NaN if its series is new or has ended.

        Refuses a time outside the horizon.
        """
        at = self._located(rows)
        kept = at.is_answered
        found = self.ahead(at.series[kept], at.steps[kept], at.known[kept], interval)
        answers = {name: np.full(len(rows), np.nan) for name in found}
        for name, values in found.items():
            answers[name][kept] = np.where(at.is_day_off[kept], 0, values)
        return answers

    def ahead(
        self, series: Array, steps: Array, known: Array | None, interval: float | None
    ) -> Answers:
        """The predictions and bounds for each row's index of its series and steps ahead, from 1."""
        outlook = self.outlook
        factor = self.conformal.factor(self.interval if interval is None else interval)
        prediction = np.maximum(outlook.predict(series, steps, known), self.least)
        reach = factor * self.error_model.spreads(outlook.moves[series], steps, prediction)
        is_closed = outlook.roster.is_closed(series, outlook.roster.ends[series] + steps)
        return {
            name: np.where(is_closed, 0, np.maximum(values, self.least))
            for name, values in with_interval(prediction, reach).items()
        }

    def series_of(self, rows: Rows) -> tuple[Array, Array]:
        """For the scaled metrics: each row's series, and that one's `naive_errors`."""
        series = self._located(rows).series
        return series, self.outlook.naive_errors[series]

    def unanswered(self, rows: Rows, cells: Cells) -> Counter[str]:
        """How many of the rows belong to each series that is new or has ended."""
        at, calendar = self._located(rows), self.layout.calendar
        if not len(odd := np.flatnonzero(~at.is_answered)):
            return Counter()
        keys = self.schema.columns[self.layout.keys]
        spelled = (texts_of(np.asarray(cells[column.name], dtype=object)[odd]) for column in keys)
        names, counts = map(" / ".join, zip(*spelled, strict=True)), Counter[str]()
        for (name, series), count in Counter(zip(names, at.series[odd], strict=True)).items():
            end = calendar.show(calendar.times(self.outlook.roster.ends[series]))
            counts[f"{name[:60]} ({'no history' if series < 0 else f'ends {end}'})"] += count
        return counts

    def unanswered_notes(self, counts: Counter[str], rows: int) -> list[str]:
        """Names those series. Raises `CellError` if no row is left."""
        if not counts:
            return []
        problem = f"the model has no forecast for {listed(counts)}. Give newer rows in --history."
        if counts.total() >= rows:
            raise CellError(self.schema.columns[self.layout.keys][0].name, 0, problem)
        return [f"{counts.total():,} rows are left blank, since {problem}"]

    def novelty_notes(self, counts: Array, rows: int) -> list[str]:
        """Warnings about known columns that are unlike those of training."""
        counts = counts.copy()
        counts[: self.layout.known.start] = 0  # future times are meant to be new
        return super().novelty_notes(counts, rows)

    def _located(self, rows: Rows) -> _Located:
        layout, roster, calendar = self.layout, self.outlook.roster, self.layout.calendar
        times, codes, known = layout.split(self.schema.columns, rows.values)
        time_name = self.schema.columns[0].name
        if len(bad := np.flatnonzero(np.isnan(times))):
            raise CellError(time_name, int(bad[0]), "a forecast needs a time. Fill it in.")
        series = roster.find(codes)
        steps = calendar.nearest(times) - roster.ends[series]
        reach = layout.horizon + roster.catch_up[series]
        is_day_off = calendar.is_day_off(times) & layout.finds_closures
        steps -= is_day_off & (steps == reach + 1)  # the weekend after the last step
        is_within = (series >= 0) & (steps >= 1) & (steps <= reach)
        is_odd = (series < 0) | roster.is_ended[series] | (roster.delays[series] < 0)
        if len(bad := np.flatnonzero(~is_within & ~is_odd)):
            row = int(bad[0])
            first, last = calendar.times(roster.ends[series[row]] + np.array([1, reach[row]]))
            fix = "To see further, give newer rows in --history, or a longer forecast.horizon."
            if steps[row] < 1:
                fix = "Give future times only."
            raise CellError(
                time_name,
                row,
                f"the model forecasts from {calendar.show(first)} to {calendar.show(last)}, "
                f"and not {calendar.show(times[row])}. {fix}",
            )
        return _Located(series, steps, known, is_day_off, is_within)


def _in_order(name: str) -> str:
    """Sorts item 9 before item 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)
