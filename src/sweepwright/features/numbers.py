"""Numbers as they are, and the parts of dates."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.schema import GraphRows, Rows, Schema
from sweepwright.features.base import Encoded, TrainingData

DATE_PARTS = ("days since 1970", "hour", "weekday", "day", "month", "days since 1 March")


@storable("encode.numbers")
class Numbers:
    indices: Array

    def transform(self, rows: Rows) -> Array:
        return rows.values.take(self.indices, axis=1)

    def to_onnx(self, rows: GraphRows) -> Tensor:
        return rows.values.columns(self.indices)

    def names(self, schema: Schema) -> list[str]:
        return [schema.columns[index].name for index in self.indices]


@storable("encode.date_parts")
class DateParts:
    indices: Array
    parts: int

    def transform(self, rows: Rows) -> Array:
        return np.hstack(calendar_parts(rows.values[:, self.indices], np.floor)[: self.parts])

    def to_onnx(self, rows: GraphRows) -> Tensor:
        parts = calendar_parts(rows.values.columns(self.indices), lambda x: x.op("Floor"))
        return rows.values.graph.side_by_side(parts[: self.parts])

    def names(self, schema: Schema) -> list[str]:
        columns = [schema.columns[index].name for index in self.indices]
        return [f"{name} ({part})" for part in DATE_PARTS[: self.parts] for name in columns]


def encode_numbers(training: TrainingData, dates: str) -> list[Encoded]:
    encoders: list[Numbers | DateParts] = []
    if indices := training.indices("numeric"):
        encoders.append(Numbers(np.array(indices)))
    if indices := training.indices("datetime"):
        encoders.append(DateParts(np.array(indices), len(DATE_PARTS) if dates == "parts" else 1))
    return [(encoder, None) for encoder in encoders]


def calendar_parts(seconds: Any, floor: Callable[[Any], Any]) -> list[Any]:
    """The Gregorian calendar in plain arithmetic, for NumPy and ONNX. Its years start in March."""

    def whole(x: Any, unit: float) -> Any:
        return floor(x / unit)

    def rest(x: Any, unit: float) -> Any:
        return x - whole(x, unit) * unit

    days = whole(seconds, 86400.0)
    of_era = rest(days + 719468.0, 146097.0)
    year = whole(
        of_era - whole(of_era, 1460.0) + whole(of_era, 36524.0) - whole(of_era, 146096.0), 365.0
    )
    of_year = of_era - (year * 365.0 + whole(year, 4.0) - whole(year, 100.0))
    month = whole(of_year * 5.0 + 2.0, 153.0)
    return [
        seconds / 86400.0,
        rest(seconds, 86400.0) / 3600.0,
        rest(days + 3.0, 7.0),
        of_year - whole(month * 153.0 + 2.0, 5.0) + 1.0,
        rest(month + 2.0, 12.0) + 1.0,
        of_year,
    ]
