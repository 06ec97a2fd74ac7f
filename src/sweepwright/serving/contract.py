"""The body of a request and of its answer: the OpenAPI schemas, and the checks."""

import json
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError, InputError
from sweepwright.core.task_type import TaskType
from sweepwright.data.limits import MAX_CELL_CHARACTERS
from sweepwright.data.schema import Rows
from sweepwright.models.base import Answers, Model
from sweepwright.models.intervals import check_level

MAX_BODY_BYTES = 10 * 2**20
MAX_ROWS = 100_000
ANSWER_START, ANSWER_END = b'{"predictions":[', b"]}"
_JSON_TYPES = {"numeric": ["number", "null"]}


def read_request(model: Model, body: bytes) -> tuple[Rows, float | None]:
    """The body's encoded rows and interval level. Raises `InputError` if it is invalid."""
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not valid JSON: {error}.") from None
    if (
        not isinstance(request, dict)
        or not isinstance(request.get("rows"), list)
        or request.keys() - {"rows", "interval"}
    ):
        raise InputError(
            'The body must be {"rows": [{column: value}]}, with an optional "interval".'
        )
    records, interval = request["rows"], request.get("interval")
    if len(records) > MAX_ROWS:
        raise InputError(f"A request takes at most {MAX_ROWS:,} rows. Split it.")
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
    return rows, interval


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


def openapi_operation(model: Model) -> dict[str, Any]:
    """The OpenAPI description of `POST /predict` for this model."""
    columns = {column.name: _column_schema(column) for column in model.schema.inputs}
    request: dict[str, Any] = {
        "rows": {"type": "array", "maxItems": MAX_ROWS, "items": _object(columns, list(columns))}
    }
    first, *probabilities = model.output_names()
    answer = {first: {"type": ["string", "number", "boolean"] if probabilities else "number"}}
    answer |= {name: {"type": "number"} for name in probabilities}
    if model.has_intervals:
        request["interval"] = {
            "type": ["number", "null"],
            "exclusiveMinimum": 0,
            "exclusiveMaximum": 1,
        }
        answer |= {name: {"type": "number"} for name in ("lower", "upper")}
    if model.task is TaskType.FORECASTING:  # a new or ended series has no answer
        answer = {name: {"type": ["number", "null"]} for name in answer}
    answers = {"predictions": {"type": "array", "items": _object(answer, model.output_names())}}
    return {
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": _object(request, ["rows"])}},
        },
        "responses": {
            "200": {
                "description": "One answer for each row, in order.",
                "content": {"application/json": {"schema": _object(answers, ["predictions"])}},
            },
            "401": {"description": "The token is absent or wrong."},
            "413": {"description": f"The body is over {MAX_BODY_BYTES // 2**20} MB."},
            "422": {
                "description": "A row cannot be read. The detail names the row and the column."
            },
        },
    }


def _object(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required}


def _column_schema(column: Any) -> dict[str, Any]:
    schema: dict[str, Any] = {
        "type": _JSON_TYPES.get(column.kind, ["string", "null"]),
        "description": column.kind,
    }
    if column.kind == "categorical":
        schema["examples"] = column.levels[:10]
    if column.kind == "datetime":
        schema["format"] = "date-time"
    return schema
