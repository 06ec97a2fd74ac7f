"""Warns of the rows that a model knows little about."""

from typing import Any

import numpy as np

from sweepwright.core.task_type import TaskType
from sweepwright.data.columns import MISSING, CategoryColumn
from sweepwright.data.schema import Rows
from sweepwright.models.base import Model

# A number this share of its training range beyond that is still familiar.
MARGIN = 0.1
MOST_WARNINGS = 100


class Doubts:
    """Finds unseen categories, numbers far outside training's, and blanks where it had none."""

    def __init__(self, model: Model) -> None:
        self._columns = columns = model.schema.columns
        known = model.profile.columns if model.profile else []
        self._may_be_blank = np.array(
            [not known or known[i].missing > 0 for i in range(len(columns))]
        )
        self._low, self._high = np.full((2, len(columns)), [[-np.inf], [np.inf]])
        # A forecast's series and times have checks of their own. New dates are meant to be later.
        if model.task is TaskType.FORECASTING:
            self._may_be_blank[:] = True
            return
        for index, column in enumerate(columns):
            if isinstance(column, CategoryColumn):
                self._low[index] = MISSING + (not self._may_be_blank[index])
                self._high[index] = len(column.levels)
            elif column.kind == "numeric":
                margin = MARGIN * (column.high - column.low)
                self._low[index], self._high[index] = column.low - margin, column.high + margin

    def of(self, rows: Rows) -> list[dict[str, Any]]:
        """A warning for each such cell, up to `MOST_WARNINGS`."""
        values = rows.values
        is_odd = (
            (values < self._low) | (values > self._high) | (np.isnan(values) > self._may_be_blank)
        )
        if not is_odd.any():
            return []
        return [
            {
                "row": row,
                "column": self._columns[index].name,
                "msg": self._why(index, values[row, index]),
            }
            for row, index in np.argwhere(is_odd)[:MOST_WARNINGS].tolist()
        ]

    def _why(self, index: int, value: float) -> str:
        column = self._columns[index]
        if not column.shown(value):
            cause = "is blank, which it never was in training"
        elif isinstance(column, CategoryColumn):
            cause = "is a category that training did not have"
        else:
            cause = (
                f"is outside training's {column.shown(column.low)} to {column.shown(column.high)}"
            )
        return f"{column.name!r} {cause}, so the prediction is less sure."
