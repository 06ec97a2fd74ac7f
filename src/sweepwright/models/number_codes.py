"""Whole numbers that stand for something, such as a store, as categories."""

from dataclasses import replace

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.data.columns import MISSING, CategoryColumn
from sweepwright.data.schema import GraphRows, Rows, Schema

# Times the number of columns, such a value is still exact in a double.
LARGEST_CODE = 1e12


@storable("encode.number_codes")
class NumberCodes:
    """Appends a categorical column for each numeric one at `indices`.

    Its codes count from 1 through that column's sorted `levels`. Any other value is missing.
    """

    indices: Array
    levels: list[Array]

    def transform(self, rows: Rows) -> Rows:
        """The rows with their codes."""
        columns = [rows.values]
        for index, levels in zip(self.indices, self.levels, strict=True):
            values = rows.values[:, index : index + 1]
            places = levels.searchsorted(values).clip(max=len(levels) - 1)
            columns.append(np.where(levels[places] == values, places + 1, MISSING))
        return replace(rows, values=np.concatenate(columns, axis=1))

    def to_onnx(self, rows: GraphRows) -> GraphRows:
        """Adds one look-up for all the columns to the graph."""
        count = len(self.indices)
        known: dict[int, int] = {}
        for position, levels in enumerate(self.levels):
            keys = (levels * count + position).astype(np.int64).tolist()
            known |= {key: code for code, key in enumerate(keys, 1)}
        x = rows.values.columns(self.indices).clip(-LARGEST_CODE, LARGEST_CODE)
        whole = x.op("Floor").op("Equal", x).where(x, LARGEST_CODE)
        found = whole.astype(np.int64) * count + np.arange(count)
        codes = found.lookup(list(known), list(known.values()), MISSING).astype(float)
        return replace(rows, values=x.graph.side_by_side([rows.values, codes]))

    def extended(self, schema: Schema) -> Schema:
        """The schema of the rows that `transform` gives, for fitting and naming encoders."""
        added = [
            CategoryColumn(
                schema.columns[index].name, [f"{v:.0f}" for v in levels], "", np.zeros(1), False
            )
            for index, levels in zip(self.indices, self.levels, strict=True)
        ]
        return replace(schema, columns=[*schema.columns, *added])
