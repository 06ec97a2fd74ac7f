"""Decides what a cell such as 1,234 or 03/04/2026 means."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import InputError
from sweepwright.core.storable import storable
from sweepwright.data.dates import date_order
from sweepwright.data.numbers import decimal_mark


@storable
class Habits:
    """How the training file was written, where it showed."""

    decimal: str | None = None
    date_order: str | None = None
    headerless: bool = False


@dataclass
class Notation:
    """Asks, in turn: the user's setting, the column, the rest of the table, the training file.

    `columns` yields the table's text cells. It is called only for a cell that needs it.
    """

    columns: Callable[[], Iterable[pd.Series]] = tuple
    stated: Reading = field(default_factory=Reading)
    trained: Habits = field(default_factory=Habits)
    usual_decimal: str | None = "."
    sampled_decimal: str | None = None
    used: Habits = field(default_factory=Habits)

    def decimal(self, column: str, cells: pd.Series, example: str) -> str:
        mark = self.stated.decimal or decimal_mark(cells) or self.table_decimal
        mark = mark or self.trained.decimal or self.usual_decimal
        if mark is None:
            raise InputError(
                f"Column {column!r}: {example} could be a decimal or a number of thousands, and no "
                "other cell decides it. Add --set data.decimal=, or --set data.decimal=."
            )
        self.used.decimal = mark
        return mark

    def date_order(self, column: str, cells: pd.Series, example: str | None) -> str | None:
        order = self.stated.date_order or date_order(cells)
        if order is None and example is not None:
            order = self._table_order or self.trained.date_order
            if order is None:
                raise InputError(
                    f"Column {column!r}: {example} could be day-first or month-first, and no other "
                    "date decides it. Add --set data.date_order=day_first (or month_first)."
                )
        self.used.date_order = order or self.used.date_order
        return order

    @cached_property
    def table_decimal(self) -> str | None:
        return self.sampled_decimal or next(filter(None, map(decimal_mark, self.columns())), None)

    @cached_property
    def _table_order(self) -> str | None:
        return next(filter(None, map(date_order, self.columns())), None)
