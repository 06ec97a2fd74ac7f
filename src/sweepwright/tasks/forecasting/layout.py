"""How a table's columns make up series."""

from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.data.columns import MISSING
from sweepwright.tasks.forecasting.calendar import Calendar
from sweepwright.tasks.forecasting.public_holidays import Holidays
from sweepwright.tasks.forecasting.time_columns import TimeColumns


@storable("forecasting.layout")
class Layout:
    """The schema's columns are the time's, then `key_count` that name a series, then the known.

    Attributes
    ----------
    absent : whether a time with no row is `zero` or `unknown`. None until a table has such times.
    finds_closures : whether times of the week that never have a value are forecast as zero.
    """

    time: TimeColumns
    key_count: int
    calendar: Calendar
    horizon: int
    absent: str | None = None
    finds_closures: bool = False
    holidays: Holidays | None = None

    @property
    def keys(self) -> slice:
        """The columns that name a series."""
        return slice(len(self.time.parts), len(self.time.parts) + self.key_count)

    @property
    def known(self) -> slice:
        """The columns that are known in advance."""
        return slice(self.keys.stop, None)

    def split(self, columns: list[Any], values: Array) -> tuple[Array, Array, Array]:
        """Encoded rows as their times, their series' codes and their known columns.

        In those, a blank category is NaN, as a blank number is.
        """
        known = values[:, self.known].astype(np.float32)
        known[(known == MISSING) & are_categories(columns[self.known])] = np.nan
        return self.time.joined(columns, values), values[:, self.keys].astype(int), known

    def names(self, columns: list[Any], keys: Array) -> list[str]:
        """The name of each series, for a message."""
        return [" / ".join(key) for key in self.spelled(columns, keys).tolist()]

    def spelled(self, columns: list[Any], keys: Array) -> Array:
        """The series' codes as their levels."""
        levels = np.empty(keys.shape, object)
        for index, column in enumerate(columns[self.keys]):
            levels[:, index] = column.spellings_by_code[keys[:, index]]
        return levels


def are_categories(columns: list[Any]) -> Array:
    """A mask of the categorical ones."""
    return np.array([column.kind == "categorical" for column in columns], bool)
