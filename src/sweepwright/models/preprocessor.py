"""The fitted chain from typed rows to the matrix that a predictor takes."""

from dataclasses import field

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.schema import GraphRows, Rows, Schema
from sweepwright.models.encoders import Encoder
from sweepwright.models.number_codes import NumberCodes
from sweepwright.models.steps import Step


@storable("preprocessor")
class Preprocessor:
    """Fitted encoders and steps, which make a matrix of `width` columns from typed rows.

    The encoders see the rows with any `codes` appended.

    Steps work in doubles, and the result is cast to float32 once, in Python and in ONNX.
    """

    encoders: list[Encoder]
    steps: list[Step]
    width: int
    codes: NumberCodes | None = field(default=None, kw_only=True)

    def transform(self, rows: Rows) -> Array:
        """The float32 matrix for these rows."""
        rows = self.codes.transform(rows) if self.codes else rows
        x = self.apply_steps(side_by_side([encoder.transform(rows) for encoder in self.encoders]))
        return as_float32(x)

    def names(self, schema: Schema) -> list[str]:
        """A readable name for each column that the encoders make."""
        schema = self.codes.extended(schema) if self.codes else schema
        return [name for encoder in self.encoders for name in encoder.names(schema)]

    def apply_steps(self, x: Array) -> Array:
        """Runs the encoders' output through each step in turn."""
        for step in self.steps:
            x = step.transform(x)
        return x

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Adds the encoders, the steps and the final cast to the graph."""
        rows = self.codes.to_onnx(rows) if self.codes else rows
        x = rows.values.graph.side_by_side([encoder.to_onnx(rows) for encoder in self.encoders])
        for step in self.steps:
            x = step.to_onnx(x)
        return x.astype(np.float32)


def side_by_side(blocks: list[Array]) -> Array:
    """Joins blocks of columns. A single block is not copied."""
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)


def as_float32(x: Array) -> Array:
    """A row-major float32 copy, as predictors take it."""
    return x.astype(np.float32, order="C")
