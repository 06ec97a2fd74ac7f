"""Reads a newer history as training read its own."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.data.files import TableFile
from sweepwright.data.schema import Schema, stray_notes
from sweepwright.data.tables import Table
from sweepwright.data.target import Target
from sweepwright.tasks.forecasting.calendar import infer_calendar
from sweepwright.tasks.forecasting.layout import Layout
from sweepwright.tasks.forecasting.reading import PanelReader
from sweepwright.tasks.forecasting.roster import combinations


def read_history(
    schema: Schema,
    target: Target,
    layout: Layout,
    source: Any,
    reading: Reading | None,
    tell: Callable[[str], None],
) -> tuple[Schema, PanelReader]:
    """The schema with the history's new series in it, and the panel. `source` may be a frame."""
    reading = reading or Reading()
    if isinstance(source, Path):
        table = TableFile(source, reading, schema.expected()).read()
    else:
        table = Table.of(pd.DataFrame(source), reading)
        table.parse_options = replace(table.parse_options, trained=schema.stored_options)
    cells = schema.select(table.columns, table.repeated)
    y = target.read(table, schema, cells)
    columns: list[Any] = list(schema.columns)
    columns[layout.keys] = [key.extended(cells[key.name]) for key in columns[layout.keys]]
    schema = replace(schema, columns=columns)
    rows = schema.encode(cells, table.parse_options)
    _refuse_other_steps(layout, columns, rows.values[~np.isnan(y)])
    read = PanelReader(layout, columns, rows.values, y)
    for finding in [*table.findings, *read.findings]:
        if finding.kind != "closed":  # training has said so
            tell(finding.message)
    for note in stray_notes(rows.strays):
        tell(note)
    return schema, read


def _refuse_other_steps(layout: Layout, columns: list[Any], values: Array) -> None:
    times, codes, _ = layout.split(columns, values)
    is_timed, trained = ~np.isnan(times), layout.calendar
    if not is_timed.any():
        return
    series = combinations(codes[is_timed])[0]
    found = infer_calendar(times[is_timed], series, trained.is_dated, columns[0].name)
    ratio = found.duration / trained.duration
    if ratio < 0.6 or (ratio > 1.6 and layout.absent != "zero"):
        raise InputError(
            f"The history's rows are {found}, and training's were {trained}. "
            "Sum them to the same steps, or tune again."
        )
