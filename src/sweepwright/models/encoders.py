"""Fitted encoders, each of which makes some columns of the matrix from typed rows."""

from typing import Any, Protocol

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.schema import GraphRows, Rows, Schema


class Encoder(Protocol):
    """Makes some columns of the matrix from typed rows."""

    def transform(self, rows: Rows) -> Array:
        """Its columns for these rows, as doubles."""

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Adds nodes that compute what `transform` does."""

    def names(self, schema: Schema) -> list[str]:
        """A readable name for each column that it makes."""


@storable("encode.numbers")
class Numbers:
    """Passes on the numeric columns at `indices` as they are."""

    indices: Array

    def transform(self, rows: Rows) -> Array:
        """The chosen columns' values."""
        return rows.values.take(self.indices, axis=1)

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Gathers the chosen columns in the graph."""
        return rows.values.columns(self.indices)

    def names(self, schema: Schema) -> list[str]:
        """The columns' own names."""
        return [schema.columns[index].name for index in self.indices]


@storable("encode.one_hot")
class OneHot:
    """One-hot encoding. Output `i` tells whether column `indices[i]` has level `codes[i]`."""

    indices: Array
    codes: Array

    def transform(self, rows: Rows) -> Array:
        """A 0-or-1 column for each kept level."""
        return (rows.values.take(self.indices, axis=1) == self.codes).astype(float)

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Compares the columns with the level codes in the graph."""
        return rows.values.columns(self.indices).op("Equal", self.codes).astype(float)

    def names(self, schema: Schema) -> list[str]:
        """Names such as "colour = red"."""
        columns: list[Any] = [schema.columns[index] for index in self.indices]
        pairs = zip(columns, self.codes, strict=True)
        return [
            f"{column.name} = {column.spellings_by_code[int(code)] or '(blank)'}"
            for column, code in pairs
        ]


@storable("encode.level_table")
class LevelTable:
    """Looks up numbers for the level of a column, or of a pair of columns.

    A key is `first * stride + second + offset`. The table's last row, of zeros, is for unseen keys.
    """

    statistic: str
    first: Array
    second: Array
    strides: Array
    offsets: Array
    keys: Array
    table: Array

    def transform(self, rows: Rows) -> Array:
        """The table's row for each key, side by side."""
        keys = rows.values.take(self.first, axis=1) * self.strides
        keys = keys + rows.values.take(self.second, axis=1)
        keys += self.offsets
        indices = self.keys[:-1].searchsorted(keys)
        indices[self.keys[indices] != keys] = -1
        return self.table[indices].reshape(len(keys), -1).astype(float)

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Adds the keys and their look-up to the graph."""
        keys = (
            rows.values.columns(self.first) * self.strides
            + rows.values.columns(self.second)
            + self.offsets
        )
        known = self.keys.astype(np.int64).tolist()
        indices = keys.astype(np.int64).lookup(known, range(len(known)), len(known) - 1)
        return keys.graph.op("Gather", self.table, indices).op("Flatten").astype(float)

    def names(self, schema: Schema) -> list[str]:
        """Names such as "city & street (target mean 1)"."""
        names = [
            " & ".join(dict.fromkeys(schema.columns[index].name for index in pair))
            for pair in zip(self.first, self.second, strict=True)
        ]
        return [
            f"{name} ({self.statistic} {i + 1})"
            for name in names
            for i in range(self.table.shape[1])
        ]


@storable("encode.pairs")
class ArithmeticPairs:
    """The difference, product and ratio of each pair of columns.

    A result whose size reaches `largest`, as from a division by zero, becomes a missing value.
    """

    first: Array
    second: Array
    largest: float = 1e30

    def transform(self, rows: Rows) -> Array:
        """All the differences, then the products, then the ratios."""
        a, b = rows.values.take(self.first, axis=1), rows.values.take(self.second, axis=1)
        with np.errstate(all="ignore"):
            pairs = np.concatenate([a - b, a * b, a / b], axis=1)
        return np.where(np.abs(pairs) < self.largest, pairs, np.nan)

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Adds the three operations and the limit on their size to the graph."""
        a, b = rows.values.columns(self.first), rows.values.columns(self.second)
        pairs = a.graph.side_by_side([a - b, a * b, a / b])
        return pairs.op("Abs").op("Less", self.largest).where(pairs, np.nan)

    def names(self, schema: Schema) -> list[str]:
        """Names such as "(price / area)"."""
        pairs = [
            (schema.columns[a].name, schema.columns[b].name)
            for a, b in zip(self.first, self.second, strict=True)
        ]
        return [f"({a} {sign} {b})" for sign in "-*/" for a, b in pairs]


@storable("encode.text")
class TextProjection:
    """Projects the term counts of the text column at `index` onto a few dense columns.

    Sums a row of `table` for each term. The table's first column counts the terms.
    """

    index: int
    table: Array

    def transform(self, rows: Rows) -> Array:
        """Each text's sums, shrunk by the square root of its length."""
        sums = rows.texts[self.index].sums(self.table)
        return sums / np.sqrt(sums[:, :1] + 1)

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Gathers and sums the terms' rows in the graph."""
        sums = rows.texts[self.index].sums(self.table)
        return sums / (sums.columns([0]) + 1.0).op("Sqrt")

    def names(self, schema: Schema) -> list[str]:
        """Names such as "review (text 3)"."""
        return [f"{schema.texts[self.index].name} (text {i})" for i in range(self.table.shape[1])]
