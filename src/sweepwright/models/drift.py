"""Compares new rows with the profile of a model's training data. It needs no target."""

import math
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.errors import listed
from sweepwright.data.columns import CategoryColumn
from sweepwright.data.schema import Rows, Schema
from sweepwright.data.text import TextColumn
from sweepwright.models.profile import (
    ColumnDistribution,
    TrainingProfile,
    bin_edges,
    bin_of_level,
    level_bins,
    number_bins,
)

# The chance that rows like training's raise an alarm in any column.
FALSE_ALARMS = 0.02
# A smaller shift is no drift, however many rows show it. It is an eighth of a standard deviation.
LEAST_SHIFT = 0.05
# Of each batch, since splitting texts into words is slow.
MOST_TEXTS = 1000


class DriftMonitor:
    """Counts rows into the profile's bins, in memory that does not grow with them.

    A column's `shift` is Kuiper's statistic: the largest change in the share of rows that lie in
    any one range of its bins.
    """

    def __init__(self, schema: Schema, profile: TrainingProfile, importances: Array | None) -> None:
        self._schema, self._profile, count = schema, profile, len(profile.columns)
        self._importances = np.full(count, 1 / count) if importances is None else importances
        self._edges = [bin_edges(column.quantiles) for column in profile.columns]
        self.counts = [np.zeros_like(column.bin_shares, float) for column in profile.columns]
        self.rows = 0

    def add(self, rows: Rows) -> None:
        """Counts these rows in."""
        self.rows += len(rows)
        cells = dict(zip((text.name for text in self._schema.texts), rows.raw_texts, strict=True))
        for index, column in enumerate(self._schema.inputs):
            if isinstance(column, CategoryColumn):
                self.counts[index] += level_bins(rows.values[:, index], column.unseen)
            elif isinstance(column, TextColumn):
                texts = cells[column.name][sample_rows(len(rows), MOST_TEXTS)]
                words = np.array([len(column.alphabet.words(text)) or np.nan for text in texts])
                self.counts[index] += number_bins(words, self._edges[index])
            else:
                self.counts[index] += number_bins(rows.values[:, index], self._edges[index])

    def halve(self) -> None:
        """Lets the rows so far count half, so that recent ones count most."""
        self.rows //= 2
        self.counts = [counts / 2 for counts in self.counts]

    def report(self) -> dict[str, Any]:
        """Whether any column has `drifted`, and the `columns` with the most harmful first."""
        columns = [self._column(index) for index in range(len(self.counts))]
        columns.sort(key=lambda c: (not c["drifted"], -c["shift"] * c["importance"], -c["shift"]))
        drifted = any(column["drifted"] for column in columns)
        return {"drifted": drifted, "rows": self.rows, "columns": columns}

    def _column(self, index: int) -> dict[str, Any]:
        known, counts = self._profile.columns[index], self.counts[index]
        assert known.bin_shares is not None and self._profile.sample is not None
        column, rows = self._schema.inputs[index], counts.sum()
        then, now = known.bin_shares.astype(float), counts / rows if rows else known.bin_shares
        if column.kind == "datetime" and now[-1] > LEAST_SHIFT:  # new rows are meant to be later
            then, now = (np.array([shares[0], 1 - shares[0]]) for shares in (then, now))
        shift = float(np.ptp(np.cumsum(now - then)))
        # Kuiper's tail, for two samples and for all columns together. 40 bounds its factor there.
        chance = math.log(40 * len(self.counts) / FALSE_ALARMS) / 2
        noise = math.sqrt(chance * (1 / max(rows, 1) + 1 / self._profile.sample))
        drifted = shift > max(noise, LEAST_SHIFT)
        return {
            "name": known.name,
            "drifted": drifted,
            "importance": float(self._importances[index]),
            "shift": shift,
            "change": _change(column, known, then, now) if drifted else None,
        }


def in_one_line(report: dict[str, Any]) -> str:
    """What `predict` says of a report with drift."""
    drifted = [column for column in report["columns"] if column["drifted"]]
    return (
        f"Drift: {listed((column['name'] for column in drifted), 3)} "
        f"{'differ' if len(drifted) > 1 else 'differs'} from the training data, so these "
        "predictions may be less sure. `sweepwright drift` shows how."
    )


def _change(column: Any, known: ColumnDistribution, then: Array, now: Array) -> str:
    """The largest change of one share, in words."""
    events = {"blank": (then[0], now[0])}
    if isinstance(column, CategoryColumn):
        events["a new category"] = then[-1], now[-1]
        bins = bin_of_level(np.arange(1, min(column.unseen, len(then) - 1)))
        others = " or one of some rarer categories" * (len(bins) < len(column.levels))
        for level, its_bin in zip(column.levels, bins, strict=False):
            events[f"{level!r}{others}"] = then[its_bin], now[its_bin]
    elif len(then) > 2:
        above = [shares[::-1].cumsum()[::-1][2:] for shares in (then, now)]
        for place, edge in enumerate(bin_edges(known.quantiles)):
            events[_over(column, edge, place % 2 == 0)] = above[0][place], above[1][place]
    event, (old, new) = max(events.items(), key=lambda item: abs(item[1][1] - item[1][0]))
    return f"{event} in {new:.0%} of the rows, against {old:.0%} in training"


def _over(column: Any, edge: float, is_included: bool) -> str:
    shown = f"{edge:.0f} words" if column.kind == "text" else column.shown(round(edge, 200))
    return f"{'at least' if is_included else 'over'} {shown}"
