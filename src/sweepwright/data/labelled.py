"""The rows of a table that have a target, for scoring a model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array, take
from sweepwright.core.errors import InputError
from sweepwright.data.parse_options import Style
from sweepwright.data.parsing import read_column
from sweepwright.data.schema import Rows, Schema, stray_notes
from sweepwright.data.tables import Table
from sweepwright.data.target import Target

FINGERPRINTED_COLUMNS = 8


@dataclass(frozen=True)
class Labelled:
    """Encoded rows with their target and weights. `kept` has their indices in their table."""

    rows: Rows
    truth: Array
    weight: Array | None
    kept: Array

    def take(self, rows: Array) -> Labelled:
        """These rows alone."""
        weight = take(self.weight, rows)
        return Labelled(self.rows.take(rows), self.truth[rows], weight, self.kept[rows])


def read_labelled(
    schema: Schema,
    target: Target,
    weight_column: str | None,
    table: Table,
    tell: Callable[[str], None],
) -> Labelled:
    """The table's rows that have a target.

    Parameters
    ----------
    weight_column : used if the table has it. Rows without a positive weight are then left out.
    tell : is given each note on how the table was read.
    """
    columns, cells = table.columns, schema.select(table.columns, table.repeated)
    y = target.read(table, schema, cells)
    known = ~np.isnan(y)
    weight = None
    if weight_column and (weights := schema.cells_of(weight_column, columns)) is not None:
        weight = read_column(weights, Style(weight_column, "numeric"), table.parse_options).values
        known &= weight > 0
    elif weight_column:
        tell(f"The table has no column {weight_column!r}, so its rows all count the same.")
    if not known.any():
        raise InputError(f"No row has a value in {target.name!r}. Fill it in, or use predict.")
    rows = schema.encode(cells, table.parse_options)
    for note in [*(finding.message for finding in table.findings), *stray_notes(rows.strays)]:
        tell(note)
    truth = y[known].astype(int if len(target.classes) else float)
    return Labelled(rows.take(known), truth, take(weight, known), np.flatnonzero(known))


def fingerprint(rows: Rows, truth: Array) -> str | None:
    """One checksum of all labelled rows, whatever their order and their file's format.

    None for a table of texts alone, whose classes would match another's too easily.
    """
    if not rows.values.shape[1]:
        return None
    hashes = pd.util.hash_array(truth.astype(float))
    for column in rows.values.T[:FINGERPRINTED_COLUMNS]:
        hashes = pd.util.hash_array(hashes + np.nan_to_num(column + 0.0, nan=0.5).view(np.uint64))
    return f"{hashes.sum():016x}"
