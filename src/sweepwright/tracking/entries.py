"""Makes metrics, params and tags that MLflow accepts."""

import math
import re
from collections.abc import Mapping
from typing import Any

from mlflow.entities import Metric, Param, RunTag

LONGEST_KEY, LONGEST_VALUE = 240, 5000


def key(name: str) -> str:
    """Returns `name` as a valid MLflow key.

    A slash is replaced too, since the UI would take it for a section of charts.
    """
    return re.sub(r"[^\w. -]|\.{2,}|^\.", "_", name)[:LONGEST_KEY]


def texts(values: Mapping[str, Any]) -> dict[str, str]:
    """Returns `values` with valid keys, and with values as strings cut to MLflow's limit."""
    return {key(name): str(value)[:LONGEST_VALUE] for name, value in values.items()}


def params(values: Mapping[str, Any]) -> list[Param]:
    """Returns `values` as MLflow params, which a run can never change."""
    return [Param(name, text) for name, text in texts(values).items()]


def tags(values: Mapping[str, Any]) -> list[RunTag]:
    """Returns `values` as MLflow tags. A tag replaces an earlier one of its name."""
    return [RunTag(name, text) for name, text in texts(values).items()]


def figures(
    values: Mapping[str, float | None], seconds: float, model_id: str | None = None
) -> list[Metric]:
    """Returns one MLflow metric for each finite value, with the timestamp `seconds`."""
    return [
        Metric(key(name), value, milliseconds(seconds), 0, model_id=model_id)
        for name, value in values.items()
        if value is not None and math.isfinite(value)
    ]


def curve(name: str, points: list[tuple[int, float]], seconds: float) -> list[Metric]:
    """Returns an MLflow metric's entries for the finite ones of (step, value) `points`."""
    return [
        Metric(name, value, milliseconds(seconds), step)
        for step, value in points
        if value is not None and math.isfinite(value)
    ]


def milliseconds(seconds: float) -> int:
    """Converts seconds to whole milliseconds, MLflow's unit of time."""
    return round(seconds * 1000)
