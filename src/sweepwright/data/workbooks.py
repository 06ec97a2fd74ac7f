"""Reads a workbook's sheet as its user sees it."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import unknown
from sweepwright.data.cells import Percentage, as_text
from sweepwright.data.layout import HEAD_ROWS, Expected, Header, find_header
from sweepwright.data.limits import check_size

ENDINGS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# A sheet keeps this many digits of a whole number.
_EXACT = 1e15


def read_sheet(
    path: Path, reading: Reading, expected: Expected | None
) -> tuple[Header, pd.DataFrame]:
    """The sheet's header, and the rows below it, indexed by their position in the sheet."""
    sheet = _open_sheet(path, reading.sheet)
    check_size(0 if expected else sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    left = sheet.start[1] if sheet.start and reading.skip_rows is None else 0
    first_filled = sheet.start[0] if sheet.start else 0
    head = rows[: (reading.skip_rows or first_filled) + HEAD_ROWS]
    grid = [[as_text(cell).strip() for cell in row[left:]] for row in head]
    header = find_header(grid, reading, expected)
    merged = [] if path.suffix.lower() == ".ods" else sheet.merged_cell_ranges
    for (top, column), (bottom, _) in merged:
        if header.first_row <= top < len(rows) and column < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    body = rows[header.first_row :]
    columns = [[_cell(row[index]) for row in body] for index in range(left, len(rows[0]))]
    for index in _shown_as_percent(path, sheet.name, columns, header.first_row, left):
        columns[index] = [Percentage(c) if type(c) in (int, float) else c for c in columns[index]]
    numbers = range(header.first_row, len(rows))
    frame = pd.DataFrame(dict(enumerate(columns)), index=numbers, dtype=object)
    return header, frame.reindex(columns=range(len(header.names))).set_axis(header.names, axis=1)


def _open_sheet(path: Path, wanted: str | None) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            if wanted and wanted not in book.sheet_names:
                raise unknown("sheet (data.sheet)", wanted, book.sheet_names)
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            sheets = (
                book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
                for name in ([wanted] if wanted else shown or book.sheet_names)
            )
            return max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise ValueError(str(error)) from error


def _cell(value: Any) -> Any:
    if type(value) is float and value.is_integer() and abs(value) < _EXACT:
        return int(value)
    return None if value == "" else value


def _shown_as_percent(
    path: Path, sheet: str, columns: list[list[Any]], top: int, left: int
) -> list[int]:
    """The columns whose first number has a percent format, which calamine does not tell."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return []
    import openpyxl

    firsts = {
        index: next((row for row, cell in enumerate(cells) if type(cell) in (int, float)), None)
        for index, cells in enumerate(columns)
    }
    indices = {
        (top + row + 1, left + index + 1) for index, row in firsts.items() if row is not None
    }
    if not indices:
        return []
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        rows = openpyxl.load_workbook(file, read_only=True)[sheet].iter_rows(
            max_row=max(indices)[0], max_col=left + len(columns)
        )
        return [
            column - left - 1
            for row, cells in enumerate(rows, 1)
            for column, cell in enumerate(cells, 1)
            # In quotes or after a backslash, the sign is only a label.
            if (row, column) in indices and "%" in cell.number_format.split('"')[0].split("\\%")[0]
        ]
