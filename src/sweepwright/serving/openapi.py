"""The OpenAPI description of a served model."""

from typing import Any

from sweepwright import __version__
from sweepwright.core.task_type import TaskType
from sweepwright.models.base import Model
from sweepwright.serving.contract import MAX_BODY_BYTES, MAX_ROWS

_JSON_TYPES = {"numeric": ["number", "null"]}


def openapi_schema(model: Model) -> dict[str, Any]:
    """The whole document, with the model's own columns."""
    paths = {
        "/predict": {"post": _prediction(model)},
        "/health": {
            "get": {"responses": {"200": {"description": "The status, and the model's id."}}}
        },
        "/metrics": {"get": {"responses": {"200": {"description": "Metrics for Prometheus."}}}},
    }
    info = {"title": "Sweepwright model", "version": __version__}
    return {"openapi": "3.1.0", "info": info, "paths": paths}


def _prediction(model: Model) -> dict[str, Any]:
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
    if model.task.has_classes or model.task is TaskType.REGRESSION:
        meaning = "Adds reason_1, value_1, effect_1 and so on to each answer."
        request["reasons"] = {"type": ["integer", "null"], "minimum": 0, "description": meaning}
    warning = {"row": {"type": "integer"}, "column": {"type": "string"}, "msg": {"type": "string"}}
    answers = {
        "predictions": {"type": "array", "items": _object(answer, model.output_names())},
        "warnings": {"type": "array", "items": _object(warning, list(warning))},
    }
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
