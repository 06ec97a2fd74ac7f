"""A fitted model's input contract, and the rows that it produces."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, listed, suggestion
from sweepwright.core.graph import Graph, Tensor
from sweepwright.core.storable import storable
from sweepwright.data.cells import as_text, match_name
from sweepwright.data.columns import CategoryColumn, NumberColumn, numbers_to_onnx
from sweepwright.data.files import text_cells
from sweepwright.data.layout import refuse_repeated
from sweepwright.data.notation import Habits, Notation
from sweepwright.data.text import TextColumn

Cells = Mapping[str, Any]
# Below this many rows, taking a frame apart at once is quicker than column by column.
_FEW_ROWS = 16


@dataclass(frozen=True)
class Rows:
    """Numbers, seconds and category codes in one matrix, and term counts for each text column.

    `raw_texts` keeps those columns' cells, for an ONNX graph that splits them itself.
    """

    values: Array
    texts: tuple[Any, ...] = ()
    raw_texts: tuple[Array, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> "Rows":
        texts, raw_texts = (
            tuple(part[rows] for part in parts) for parts in (self.texts, self.raw_texts)
        )
        return Rows(self.values[rows], texts, raw_texts)

    @staticmethod
    def joined(parts: "list[Rows]") -> "Rows":
        from scipy import sparse

        texts = tuple(
            sparse.vstack(counts, format="csr")
            for counts in zip(*(p.texts for p in parts), strict=True)
        )
        raw_texts = tuple(
            map(np.concatenate, zip(*(part.raw_texts for part in parts), strict=True))
        )
        return Rows(np.concatenate([part.values for part in parts]), texts, raw_texts)


@dataclass(frozen=True)
class GraphRows:
    """`Rows` inside an ONNX graph."""

    values: Tensor
    texts: tuple[Tensor, ...]


@storable
class Schema:
    """`header` names every column of the training table, used or not."""

    columns: list[NumberColumn | CategoryColumn]
    texts: list[TextColumn]
    header: list[str]
    habits: Habits

    @property
    def inputs(self) -> list[NumberColumn | CategoryColumn | TextColumn]:
        return [*self.columns, *self.texts]

    def places(self, kind: str) -> list[int]:
        return [place for place, column in enumerate(self.columns) if column.kind == kind]

    def select(self, table: pd.DataFrame | Cells) -> Cells:
        """The table's cells for each input column, whatever the order and case of their names."""
        if isinstance(table, pd.DataFrame):
            names = [str(name) for name in table.columns.tolist()]
            if len(set(names)) < len(names):
                used = {column.name for column in self.inputs}
                refuse_repeated([name for name in names if name in used], "Rename one.")
            few = len(table) <= _FEW_ROWS
            columns = (
                table.to_numpy(dtype=object).T.tolist() if few else (c for _, c in table.items())
            )
            table = dict(zip(names, columns, strict=True))
        found = {
            c.name: c.name if c.name in table else match_name(c.name, table) for c in self.inputs
        }
        if absent := [name for name, match in found.items() if match is None]:
            spare = [name for name in table if name not in found.values()]
            hint = suggestion(absent[0], spare).partition("The choices")[0]
            raise InputError(
                f"The model needs the column {listed(absent)}, which is absent from row 1 on. "
                f"{hint}Add it; its cells may be blank."
            )
        return {name: table[match] for name, match in found.items() if match is not None}

    def encode(self, cells: Cells, notation: Notation | None = None) -> Rows:
        notation = notation or self.notation_of(cells)
        count = len(next(iter(cells.values())))
        values = np.empty((count, len(self.columns)))
        for place, column in enumerate(self.columns if count else []):
            given = cells[column.name]
            quick = (
                column.encode_plain(given)
                if count <= _FEW_ROWS and isinstance(given, list)
                else None
            )
            values[:, place] = column.encode(given, notation) if quick is None else quick
        raw = tuple(
            np.array([as_text(cell) for cell in cells[c.name]], dtype=object) for c in self.texts
        )
        return Rows(
            values, tuple(c.encode(texts) for c, texts in zip(self.texts, raw, strict=True)), raw
        )

    def notation_of(self, cells: Cells) -> Notation:
        def evidence() -> Any:
            names = [column.name for column in self.columns if column.kind != "categorical"]
            return text_cells(pd.DataFrame({name: list(cells[name]) for name in names}))

        return Notation(evidence, trained=self.habits)

    def novelty(self, rows: Rows) -> Array:
        """For each column, how many rows are unseen categories or outside training's range."""
        return np.array([c.is_novel(rows.values[:, i]).sum() for i, c in enumerate(self.columns)])

    def novelty_notes(self, counts: Array, rows: int) -> list[str]:
        return [
            f"{count:,} of {rows:,} rows hold "
            + (
                "an unseen category"
                if column.kind == "categorical"
                else "a value outside the training range"
            )
            + f" in {column.name!r}, so their predictions are less sure."
            for column, count in zip(self.columns, counts, strict=True)
            if count > 0.2 * rows
        ][:5]

    def to_onnx(self, graph: Graph) -> GraphRows:
        inputs = {
            column.name: graph.input(
                column.name, float if isinstance(column, NumberColumn) else object
            )
            for column in self.inputs
        }
        numbers = [column for column in self.columns if isinstance(column, NumberColumn)]
        categories = [column for column in self.columns if isinstance(column, CategoryColumn)]
        texts = tuple(column.to_onnx(inputs[column.name]) for column in self.texts)
        parts = []
        if numbers:
            parts.append(
                numbers_to_onnx(numbers, graph.side_by_side([inputs[c.name] for c in numbers]))
            )
        if categories:
            parts.append(
                graph.side_by_side([c.to_onnx(inputs[c.name]) for c in categories]).astype(float)
            )
        if not parts:
            return GraphRows(texts[0].columns([0]).astype(float), texts)
        ordered: list[Any] = [*numbers, *categories]
        place_of = {column.name: place for place, column in enumerate(ordered)}
        values = graph.side_by_side(parts).columns([place_of[c.name] for c in self.columns])
        return GraphRows(values, texts)

    def onnx_feed(self, rows: Rows) -> dict[str, Array]:
        """The graph's inputs for rows that `encode` has read."""
        feed = {
            column.name: texts[:, None]
            for column, texts in zip(self.texts, rows.raw_texts, strict=True)
        }
        for column, values in zip(
            self.columns, np.ascontiguousarray(rows.values.T)[:, :, None], strict=True
        ):
            feed[column.name] = (
                column.spellings_by_code[values.astype(int)]
                if isinstance(column, CategoryColumn)
                else values
            )
        return feed
