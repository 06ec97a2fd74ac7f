"""The body of a request, with its checks, and that of its answer."""

import json
from typing import Any, NamedTuple

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError, InputError
from sweepwright.data.limits import MAX_CELL_CHARACTERS
from sweepwright.data.schema import Cells, Rows
from sweepwright.models.base import Answers, Model
from sweepwright.models.intervals import check_level

MAX_BODY_BYTES = 10 * 2**20
MAX_ROWS = 100_000
# Reasons take hundreds of predictions for each row.
MAX_EXPLAINED_ROWS = 1000
ANSWER_START = b'{"predictions":['


class Query(NamedTuple):
    """A request's encoded rows, their cells as sent, and what it asks for beside predictions."""

    rows: Rows
    cells: Cells
    interval: float | None
    reasons: int


def read_request(model: Model, body: bytes) -> Query:
    """What the body asks for. Raises `InputError` if it is invalid."""
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not valid JSON: {error}.") from None
    if (
        not isinstance(request, dict)
        or not isinstance(request.get("rows"), list)
        or request.keys() - {"rows", "interval", "reasons"}
    ):
        raise InputError(
            'The body must be {"rows": [{column: value}]}, perhaps with "interval" or "reasons".'
        )
    records, interval = request["rows"], request.get("interval")
    if len(records) > MAX_ROWS:
        raise InputError(f"A request takes at most {MAX_ROWS:,} rows. Split it.")
    if type(reasons := request.get("reasons") or 0) is not int or reasons < 0:
        raise InputError('"reasons" must be a whole number, such as 3.')
    if reasons and len(records) > MAX_EXPLAINED_ROWS:
        raise InputError(f"With reasons, a request takes {MAX_EXPLAINED_ROWS:,} rows. Split it.")
    if interval is not None:
        check_level(interval if type(interval) in (int, float) else -1)
    cells: dict[str, list[Any]] = {column.name: [] for column in model.schema.inputs}
    for index, record in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(f"rows[{index}] must be an object of column names and values.")
        for name, column in cells.items():
            if name in record:
                cell = record[name]
            elif found := model.schema.cells_of(name, {key: [v] for key, v in record.items()}):
                [cell] = found
            else:
                raise CellError(name, index, "it is absent. Send null for a missing value.")
            if isinstance(cell, list | dict) or (
                isinstance(cell, str) and len(cell) > MAX_CELL_CHARACTERS
            ):
                raise CellError(
                    name,
                    index,
                    "a value is a number, null, "
                    f"or a text of up to {MAX_CELL_CHARACTERS:,} characters.",
                )
            if isinstance(cell, str) and not cell.isascii():
                cell = cell.encode(errors="replace").decode()  # JSON allows lone surrogates
            column.append(cell)
    rows = model.schema.encode(cells)
    model.unanswered_notes(model.unanswered(rows, cells), len(rows))  # refuses if all are
    return Query(rows, cells, interval, reasons)


def answer_end(warnings: list[dict[str, Any]]) -> bytes:
    """What follows the last record."""
    return b'],"warnings":%s}' % json.dumps(warnings).encode() if warnings else b"]}"


def write_records(answers: Answers) -> bytes:
    """A JSON object for each row, with commas between."""
    columns = (column.tolist() for column in map(_with_nulls, answers.values()))
    records = [dict(zip(answers, values, strict=True)) for values in zip(*columns, strict=True)]
    return json.dumps(records, separators=(",", ":"), default=str)[1:-1].encode()


def _with_nulls(column: Array) -> Array:
    if column.dtype.kind != "f" or not np.isnan(column).any():
        return column
    return np.where(np.isnan(column), np.array(None), column)


def refusal(error: InputError) -> dict[str, Any]:
    """The body that reports bad input, in the shape of FastAPI's own 422."""
    if not isinstance(error, CellError):
        return {"detail": [{"loc": ["body"], "msg": str(error), "type": "value_error"}]}
    message = f"Column {error.column!r} of rows[{error.row}]: {error.problem}"
    detail = {
        "loc": ["body", "rows", error.row, error.column],
        "row": error.row,
        "column": error.column,
        "msg": message,
        "type": "value_error",
    }
    return {"detail": [detail]}
