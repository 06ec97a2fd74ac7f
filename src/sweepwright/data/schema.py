"""A fitted model's input contract, and the rows that it produces."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, listed, suggestion
from sweepwright.core.graph import Graph, Tensor
from sweepwright.core.storable import storable
from sweepwright.data.category_graph import categories_to_onnx
from sweepwright.data.cells import FEW, match_name, texts_of
from sweepwright.data.columns import CategoryColumn, NumberColumn, numbers_to_onnx
from sweepwright.data.layout import Expected
from sweepwright.data.parse_options import ParseOptions, StoredParseOptions
from sweepwright.data.tables import CellPath, inner_cell, refuse_repeated, unique_names
from sweepwright.data.term_counts import TermCounts
from sweepwright.data.text import TextColumn
from sweepwright.data.text_graph import GraphTerms

Cells = Mapping[str, Any]


@dataclass(frozen=True)
class Rows:
    """Numbers, seconds and category codes in one matrix, and term counts for each text column.

    `raw_texts` keeps those columns' cells, for an ONNX graph that splits them itself.
    `strays` counts, for each column, the words among its numbers that were taken for missing.
    """

    values: Array
    texts: tuple[TermCounts, ...] = ()
    raw_texts: tuple[Array, ...] = ()
    strays: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> Rows:
        """These rows alone, without the counts of `strays`."""
        texts = tuple(counts.take(rows) for counts in self.texts)
        raw_texts = tuple(cells[rows] for cells in self.raw_texts)
        return Rows(self.values[rows], texts, raw_texts)

    @staticmethod
    def joined(parts: list[Rows]) -> Rows:
        """The parts' rows in order, without the counts of `strays`."""
        counts_by_column = zip(*(part.texts for part in parts), strict=True)
        texts = tuple(map(TermCounts.joined, counts_by_column))
        cells_by_column = zip(*(part.raw_texts for part in parts), strict=True)
        raw_texts = tuple(map(np.concatenate, cells_by_column))
        return Rows(np.concatenate([part.values for part in parts]), texts, raw_texts)


def stray_notes(strays: Mapping[str, int]) -> list[str]:
    """A message for each column whose unreadable cells were treated as missing values."""
    return [
        f"{count:,} cells of {name!r} cannot be read, so they are treated as missing, "
        "as such cells were in training."
        for name, count in strays.items()
    ]


@dataclass(frozen=True)
class GraphRows:
    """`Rows` inside an ONNX graph."""

    values: Tensor
    texts: tuple[GraphTerms, ...]


@storable("data.schema")
class Schema:
    """A model's input columns, which encode new cells as training did.

    A category whose spelling matters is among both the `columns` and the `texts`.

    `header` names every column of the training table, used or not.

    `paths` has the inputs that lay inside the cells of a nested column.
    """

    columns: list[NumberColumn | CategoryColumn]
    texts: list[TextColumn]
    header: list[str]
    stored_options: StoredParseOptions
    paths: dict[str, CellPath] = field(default_factory=dict)

    @property
    def inputs(self) -> list[NumberColumn | CategoryColumn | TextColumn]:
        """Every input column, with the text columns last."""
        names = {column.name for column in self.columns} if self.texts else set()
        return [*self.columns, *(text for text in self.texts if text.name not in names)]

    def indices(self, kind: str) -> list[int]:
        """The indices in `columns`, and so in `Rows.values`, of the columns of one kind."""
        return [index for index, column in enumerate(self.columns) if column.kind == kind]

    def expected(self) -> Expected:
        """What to look for in a file to be predicted."""
        uses = [self.paths.get(column.name, [column.name])[0] for column in self.inputs]
        return Expected(self.header, uses, self.stored_options)

    def select(self, table: pd.DataFrame | Cells, repeated: Sequence[str] = ()) -> Cells:
        """The table's cells for each input column, whatever the order and case of their names."""
        if isinstance(table, pd.DataFrame):
            names, repeated = unique_names(table.columns.tolist())
            # Taking a few rows apart at once is quicker than column by column.
            few = len(table) <= FEW
            columns = (
                table.to_numpy(dtype=object).T.tolist() if few else (c for _, c in table.items())
            )
            table = dict(zip(names, columns, strict=True))
        found = {column.name: self.cells_of(column.name, table) for column in self.inputs}
        refuse_repeated(n for n in repeated if n in found and f"{n}.1" not in self.header)
        if absent := [name for name, cells in found.items() if cells is None]:
            spare = [name for name in table if not match_name(name, found)]
            hint = suggestion(absent[0], spare).partition("The choices")[0]
            raise InputError(
                f"The model needs the column {listed(absent)}, which is absent from row 1 on. "
                f"{hint}Add it; its cells may be blank."
            )
        return found

    def cells_of(self, name: str, table: Cells) -> Any:
        """A column's cells, by itself or from inside a nested one, or None if it is absent."""
        if name in table:
            return table[name]
        if (path := self.paths.get(name)) and (outer := match_name(path[0], table)):
            return [inner_cell(cell, path) for cell in table[outer]]
        key = match_name(name, table)
        return None if key is None else table[key]

    def peers(self, cells: Cells) -> list[tuple[NumberColumn, Any]]:
        """The only columns that may show how a table writes its numbers and dates."""
        return [(c, cells[c.name]) for c in self.columns if isinstance(c, NumberColumn)]

    def encode(
        self, cells: Cells, parse_options: ParseOptions | None = None, lenient: bool = False
    ) -> Rows:
        """Encodes the cells of each input column as `Rows`.

        With `lenient`, no cell is refused: one that cannot be read is missing.
        """
        parse_options = parse_options or ParseOptions(trained=self.stored_options)
        parse_options = parse_options.beside(lambda: self.peers(cells))
        count, strays = len(next(iter(cells.values()))), Counter[str]()
        values = np.empty((count, len(self.columns)))
        for index, column in enumerate(self.columns if count else []):
            given = cells[column.name]
            if count <= FEW and isinstance(given, list) and (plain := column.encode_plain(given)):
                values[:, index] = plain
            elif isinstance(column, NumberColumn) and (lenient or column.has_strays):
                values[:, index] = column.encode(given, parse_options, strays)
            else:
                values[:, index] = column.encode(given, parse_options)
        texts = {column.name: texts_of(cells[column.name]) for column in self.texts}
        return replace(self.with_texts(values, texts), strays=strays)

    def with_texts(self, values: Array, texts: dict[str, Array]) -> Rows:
        """Rows of these `values`, and of the text columns' strings by name.

        A category is read as its level is spelled, unless it is unseen.
        """
        for index, column in self._spelled():
            codes = values[:, index].astype(int)
            is_unseen = codes == column.unseen
            spelled = np.where(is_unseen, texts[column.name], column.spellings_by_code[codes])
            texts = texts | {column.name: spelled}
        raw_texts = tuple(texts[text.name] for text in self.texts)
        return Rows(values, self.term_counts(raw_texts), raw_texts)

    def term_counts(self, raw_texts: tuple[Array, ...]) -> tuple[TermCounts, ...]:
        """The counts of each text column's cells."""
        return tuple(map(TextColumn.encode, self.texts, raw_texts, strict=True))

    def _spelled(self) -> list[tuple[int, Any]]:
        """The categories that are among the texts too, with their indices."""
        names = {text.name for text in self.texts}
        return [(i, c) for i, c in enumerate(self.columns if names else []) if c.name in names]

    def mixed(self, rows: Rows, sources: Array) -> Rows:
        """New rows from the cells of `rows`: `sources[i, j]` is the one that gives input `j`."""
        places = {column.name: place for place, column in enumerate(self.inputs)}
        by_text = [sources[:, places[text.name]] for text in self.texts]
        return Rows(
            np.take_along_axis(rows.values, sources[:, : len(self.columns)], axis=0),
            tuple(counts.take(of) for counts, of in zip(rows.texts, by_text, strict=False)),
            tuple(cells[of] for cells, of in zip(rows.raw_texts, by_text, strict=False)),
        )

    def novelty(self, rows: Rows) -> Array:
        """For each column, how many rows are unseen categories or outside training's range."""
        counts = [c.is_novel(rows.values[:, i]).sum() for i, c in enumerate(self.columns)]
        return np.array(counts, dtype=int)

    def novelty_notes(self, counts: Array, rows: int) -> list[str]:
        """Messages for up to five columns in which over a fifth of the rows are novel."""
        notes = []
        for column, count in zip(self.columns, counts, strict=True):
            if count > 0.2 * rows:
                is_category = column.kind == "categorical"
                what = "an unseen category" if is_category else "a value outside the training range"
                notes.append(
                    f"{count:,} of {rows:,} rows hold {what} in {column.name!r}, "
                    "so their predictions are less sure."
                )
        return notes[:5]

    def to_onnx(self, graph: Graph) -> GraphRows:
        """Adds an input for each column to the graph, and the nodes that encode them."""
        inputs = {
            column.name: graph.input(
                column.name, float if isinstance(column, NumberColumn) else object
            )
            for column in self.inputs
        }
        numbers = [column for column in self.columns if isinstance(column, NumberColumn)]
        categories = [column for column in self.columns if isinstance(column, CategoryColumn)]
        parts = []
        if numbers:
            raw_numbers = graph.side_by_side([inputs[c.name] for c in numbers])
            parts.append(numbers_to_onnx(numbers, raw_numbers))
        if categories:
            codes = categories_to_onnx(categories, [inputs[c.name] for c in categories])
            parts.append(codes.astype(float))
        if parts:
            ordered: list[Any] = [*numbers, *categories]
            index_of = {column.name: index for index, column in enumerate(ordered)}
            values = graph.side_by_side(parts).columns([index_of[c.name] for c in self.columns])
        else:  # no encoder reads it
            values = inputs[self.texts[0].name]
        for index, column in self._spelled():
            codes = values.columns([index]).astype(np.int64)
            spelled = graph.op("Gather", column.spellings_by_code, codes)
            is_unseen = codes.op("Equal", column.unseen)
            inputs[column.name] = is_unseen.where(inputs[column.name], spelled)
        return GraphRows(values, tuple(GraphTerms(text, inputs[text.name]) for text in self.texts))

    def onnx_feed(self, rows: Rows) -> dict[str, Array]:
        """The graph's inputs for rows that `encode` has read."""
        feed = {}
        by_column = np.ascontiguousarray(rows.values.T)[:, :, None]
        for column, values in zip(self.columns, by_column, strict=True):
            if isinstance(column, CategoryColumn):
                feed[column.name] = column.spellings_by_code[values.astype(int)]
            else:
                feed[column.name] = values
        for text, cells in zip(self.texts, rows.raw_texts, strict=True):
            feed[text.name] = cells[:, None]
        return feed
