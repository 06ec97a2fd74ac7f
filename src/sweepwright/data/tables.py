"""A table in memory, as named columns of cells: from a file, a frame, an array or a matrix."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.arrays import thinned
from sweepwright.core.errors import InputError
from sweepwright.core.findings import Finding
from sweepwright.data.cells import as_text, compact
from sweepwright.data.limits import MAX_SPARSE_CELLS, check_size
from sweepwright.data.parse_options import ParseOptions

# A column's name, then the keys and positions that lead to a value inside its cells.
CellPath = list[Any]
LISTS = (list, tuple, np.ndarray)
# Records with more keys than this are keyed by data, not by names.
MOST_KEYS, MOST_NESTING = 200, 8


@dataclass
class Table:
    """A table to train on. Profiling takes its `columns` out, so that it is never in memory twice.

    `repeated` has the names that several columns share, and `findings` what reading guessed.
    `samples` has the first cells of the columns that were parsed on the way.
    """

    columns: dict[str, pd.Series]
    repeated: list[str]
    parse_options: ParseOptions
    is_headerless: bool = False
    findings: list[Finding] = field(default_factory=list)
    samples: dict[str, list[str]] = field(default_factory=dict)
    sampled_decimal: str | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame, reading: Reading) -> Table:
        """The frame as a table, with unique names and compact columns."""
        check_size(*frame.shape)
        names, repeated = unique_names(frame.columns)
        columns = (compact(cells) for _, cells in frame.reset_index(drop=True).items())
        return cls(dict(zip(names, columns, strict=True)), repeated, ParseOptions(reading))

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(next(iter(self.columns.values())))

    def spread(self, whole: Collection[str]) -> dict[str, CellPath]:
        """Replaces each column of records or vectors, but for the `whole`, by what it holds."""
        paths, columns = {}, {}
        for name, cells in self.columns.items():
            is_nested = name not in whole and holds_nested(cells)
            inner = _paths([name], cells.dropna().tolist()) if is_nested else [[name]]
            named = {".".join(map(str, path)): path for path in inner}
            if any(inner_name in self.columns for inner_name in named):
                columns[name] = cells
                continue
            check_size(columns=len(columns) + len(named))
            outer = cells.tolist()
            for inner_name, path in named.items():
                found = pd.Series([inner_cell(cell, path) for cell in outer], dtype=object)
                columns[inner_name], paths[inner_name] = compact(found), path
        self.columns = columns
        return paths


def unique_names(labels: Iterable[Any]) -> tuple[list[str], list[str]]:
    """Names a second `Currency` as pandas does, `Currency.1`. Also returns the repeated names."""
    given = [
        "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
        for label in labels
    ]
    taken = set(given)
    if len(taken) == len(given):
        return given, []
    names, counts = [], dict[str, int]()
    for name in given:
        count = counts[name] = counts.get(name, -1) + 1
        while count and f"{name}.{count}" in taken:
            count = counts[name] = count + 1
        names.append(f"{name}.{count}" if count else name)
    return names, [name for name, count in counts.items() if count]


def refuse_repeated(names: Iterable[str]) -> None:
    """Raises `InputError` for the first of these names, each shared by several columns."""
    for name in names:
        raise InputError(
            f"Several columns are named {name!r}. "
            "Rename one, or name all columns in order with data.names."
        )


def dense(matrix: Any) -> Any:
    """A sparse matrix as an array, and anything else as it is."""
    if not hasattr(matrix, "toarray"):
        return matrix
    check_size(columns=matrix.shape[-1])
    if (cells := math.prod(matrix.shape)) > MAX_SPARSE_CELLS:
        raise InputError(
            f"The sparse matrix has {cells:,} cells, over the limit of "
            f"{MAX_SPARSE_CELLS:,}. Pass the columns from before encoding, or fewer rows."
        )
    return matrix.toarray()


def _paths(path: CellPath, values: list[Any]) -> list[CellPath]:
    """The paths to what records, or lists of as many numbers, hold."""
    if all(isinstance(value, Mapping) for value in values) and len(path) <= MOST_NESTING:
        keys = dict.fromkeys(key for value in values for key in value)
        if 0 < len(keys) <= MOST_KEYS:
            inner = ((k, [v[k] for v in values if v.get(k) is not None]) for k in keys)
            return [found for key, part in inner for found in _paths([*path, key], part)]
    is_even = all(isinstance(value, LISTS) and len(value) == len(values[0]) for value in values)
    items = values[0] if values and is_even else []
    if len(items) and all(isinstance(item, int | float | np.number | None) for item in items):
        return [[*path, index] for index in range(len(items))]
    return [path]


def holds_nested(cells: pd.Series) -> bool:
    """Whether its cells are mostly lists, records, or bytes that are no text."""
    sample = thinned(cells.dropna(), 100).tolist() if cells.dtype == object else []
    nested = sum(
        isinstance(cell, (Mapping, *LISTS))
        or (isinstance(cell, bytes) and as_text(cell).encode() != cell)
        for cell in sample
    )
    return 2 * nested > len(sample)


def inner_cell(cell: Any, path: CellPath) -> Any:
    """What lies at the path's end in a cell of its column, or None."""
    for key in path[1:]:
        if isinstance(cell, Mapping):
            cell = cell.get(key)
        elif isinstance(cell, LISTS) and isinstance(key, int) and key < len(cell):
            cell = cell[key]
        elif as_text(cell):
            return cell  # not what training had, so it is refused or unseen
    return cell.item() if isinstance(cell, np.number) else cell
