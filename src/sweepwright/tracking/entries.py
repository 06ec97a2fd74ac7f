"""Makes metrics, params and tags that MLflow accepts."""

import math
import re
from collections.abc import Mapping
from typing import Any

from mlflow.entities import Metric, Param, RunTag

LONGEST_KEY, LONGEST_VALUE = 240, 5000


def key(name: str) -> str:
    """A slash goes too, since the UI would take it for a section of charts."""
    return re.sub(r"[^\w. -]|\.{2,}|^\.", "_", name)[:LONGEST_KEY]


def texts(values: Mapping[str, Any]) -> dict[str, str]:
    """Mends the names, and cuts long values."""
    return {key(name): str(value)[:LONGEST_VALUE] for name, value in values.items()}


def params(values: Mapping[str, Any]) -> list[Param]:
    """A run's params can never be changed."""
    return [Param(name, text) for name, text in texts(values).items()]


def tags(values: Mapping[str, Any]) -> list[RunTag]:
    """A tag replaces an earlier one of its name."""
    return [RunTag(name, text) for name, text in texts(values).items()]


def figures(
    values: Mapping[str, float | None], seconds: float, model_id: str | None = None
) -> list[Metric]:
    """Metrics of one value each."""
    return [
        Metric(key(name), value, milliseconds(seconds), 0, model_id=model_id)
        for name, value in values.items()
        if value is not None and math.isfinite(value)
    ]


def curve(name: str, points: list[tuple[int, float]], seconds: float) -> list[Metric]:
    """A metric with a value for each step."""
    return [
        Metric(name, value, milliseconds(seconds), step)
        for step, value in points
        if value is not None and math.isfinite(value)
    ]


def milliseconds(seconds: float) -> int:
    """MLflow's unit of time."""
    return round(seconds * 1000)
