"""Many series as one table, each ending in its last column."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.tasks.forecasting.calendar import Calendar
from sweepwright.tasks.forecasting.tables import lagged, mean_of


@dataclass(frozen=True)
class Panel:
    """All series as one table, aligned at their ends.

    Attributes
    ----------
    values : by series and time. NaN where a value is missing, and before a series starts.
    known : for those times and `reach` more, a layer for each column that is known in advance.
    usual : each series' middling value of each layer, which stands where the table had none.
    is_category : for each layer, whether it holds a category's codes.
    ends : the calendar position of each series' last column.
    reach : how many steps are to be forecast.
    fitted : keeps what several members would each work out from it.
    """

    values: Array
    known: Array
    usual: Array
    is_category: Array
    ends: Array
    calendar: Calendar
    reach: int
    fitted: dict[Any, Any] = field(default_factory=dict)

    def before(self, hidden: int, reach: int) -> Panel:
        """The panel as it stood `hidden` steps earlier."""
        kept = self.values.shape[1] - hidden
        values, known = self.values[:, :kept], self.known[:, : kept + reach]
        return replace(
            self, values=values, known=known, ends=self.ends - hidden, reach=reach, fitted={}
        )

    @property
    def plan(self) -> Array:
        """The known layers, by series and step ahead."""
        return self.known[:, self.values.shape[1] :]

    @cached_property
    def sizes(self) -> Array:
        """Each series' mean magnitude where it is not zero, or else a middling series'."""
        sizes = mean_of(np.where(self.values == 0, np.nan, np.abs(self.values)), otherwise=0)
        return np.where(sizes > 0, sizes, np.median(sizes[sizes > 0]) if sizes.any() else 1.0)

    def naive_errors(self, season: int) -> Array:
        """Each series' mean absolute and mean squared error in repeating its last season."""
        errors = self.values - lagged(self.values, season)
        return np.column_stack([mean_of(np.abs(errors), 1, 0), mean_of(errors**2, 1, 0)])
