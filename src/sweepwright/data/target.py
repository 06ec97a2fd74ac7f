"""The column that a model predicts."""

from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError, listed
from sweepwright.core.storable import storable
from sweepwright.data.cells import as_text, find_column
from sweepwright.data.columns import MISSING, CategoryColumn, NumberColumn
from sweepwright.data.parse_options import ParseOptions
from sweepwright.data.schema import Cells, Schema
from sweepwright.data.tables import Table


@storable("column.target")
class Target:
    """The column that a model predicts, with its classes.

    `classes` is sorted, and empty when the target is a number.
    """

    column: NumberColumn | CategoryColumn
    classes: Array
    positive: int = 1

    @property
    def name(self) -> str:
        """The target column's name."""
        return self.column.name

    @property
    def labels(self) -> list[str]:
        """The classes as text."""
        return [str(label) for label in self.classes.tolist()]

    def read(self, table: Table, schema: Schema, inputs: Cells) -> Array:
        """Finds its column in a table and encodes it, beside the cells of the schema's `inputs`."""
        if (cells := schema.cells_of(self.name, table.columns)) is None:
            cells = table.columns[find_column(self.name, table.columns, "the target")]
        return self.encode(cells, table.parse_options.beside(lambda: schema.peers(inputs)))

    def encode(self, cells: Any, parse_options: ParseOptions) -> Array:
        """Numbers or class positions, with NaN where a row has no target."""
        values = self.column.encode(cells, parse_options)
        if not isinstance(self.column, CategoryColumn):
            return values
        unseen = np.flatnonzero(values == self.column.unseen)
        if len(unseen):
            label = as_text(np.asarray(cells, dtype=object)[unseen[0]])
            problem = f"{label!r} is not among the model's classes ({listed(self.labels)})."
            raise CellError(self.name, int(unseen[0]), problem)
        return np.where(values == MISSING, np.nan, values - 1)
