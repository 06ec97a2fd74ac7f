"""Hands the typed columns by name to an estimator that does its own preprocessing."""

from dataclasses import field
from functools import cached_property

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import NotConvertibleError, Tensor
from sweepwright.core.storable import storable
from sweepwright.data.columns import CategoryColumn
from sweepwright.data.schema import GraphRows, Rows, Schema
from sweepwright.models.preprocessor import Preprocessor

UNSEEN = "(unseen)"


@storable("preprocessor.named_columns")
class NamedColumns(Preprocessor):
    """Makes a record for each row, with its columns in the table's order.

    A number, or true and false, is a float. A date is a time in UTC. A category is its level, or
    `unseen`. A missing value is NaN or NaT, and an empty string in a text.

    Attributes
    ----------
    columns : for each name, its kind and its index in `Rows.values` or `Rows.raw_texts`.
    levels : for each category's name, its levels.
    """

    columns: dict[str, tuple[str, int]] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)
    unseen: str = UNSEEN

    @classmethod
    def of(cls, schema: Schema) -> NamedColumns:
        """For every input of the schema."""
        columns = {column.name: (column.kind, i) for i, column in enumerate(schema.columns)}
        columns |= {column.name: (column.kind, i) for i, column in enumerate(schema.texts)}
        in_order = {name: columns[name] for name in schema.header if name in columns} | columns
        levels = {c.name: c.levels for c in schema.columns if isinstance(c, CategoryColumn)}
        return cls([], [], len(columns), columns=in_order, levels=levels)

    def transform(self, rows: Rows) -> Array:
        """The records of these rows."""
        cells = {name: self._cells(name, rows) for name in self.columns}
        records = np.empty(len(rows), [(name, column.dtype) for name, column in cells.items()])
        for name, column in cells.items():
            records[name] = column
        return records

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Raises `NotConvertibleError`."""
        raise NotConvertibleError("an estimator that takes the frame")

    @cached_property
    def _by_code(self) -> dict[str, Array]:
        tables = {}
        for name, levels in self.levels.items():
            truths = [{"true": 1.0, "false": 0.0}.get(level.lower()) for level in levels]
            if None in truths:
                tables[name] = np.array([np.nan, *levels, self.unseen], dtype=object)
            else:
                tables[name] = np.array([np.nan, *truths, np.nan])
        return tables

    def _cells(self, name: str, rows: Rows) -> Array:
        kind, index = self.columns[name]
        if kind == "text":
            return rows.raw_texts[index]
        values = rows.values[:, index]
        if kind == "categorical":
            return self._by_code[name][values.astype(int)]
        return (values * 1e6).round().astype("datetime64[us]") if kind == "datetime" else values
