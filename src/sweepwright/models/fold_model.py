"""One candidate, as fitted on one fold or on all rows."""

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.schema import GraphRows, Rows
from sweepwright.models.predictors.base import Predictor
from sweepwright.models.preprocessor import Preprocessor
from sweepwright.models.target_scale import TargetScale
from sweepwright.models.trend import Trend


@storable("fold_model")
class FoldModel:
    """One candidate's fitted preprocessor, predictor, target scale and trend.

    `key` names the fold, the sample of rows and the recipe of `preprocessor`.
    """

    key: str
    preprocessor: Preprocessor | None
    predictor: Predictor
    scale: TargetScale | None
    trend: Trend | None = None

    def predict(self, x: Array, rows: Rows) -> Array:
        """Predictions for these rows, whose preprocessed matrix is `x`."""
        output = self.predict_matrix(x)
        return output if self.trend is None else self.trend.restored(output, rows.values)

    def to_onnx(self, x: Tensor, rows: GraphRows) -> Tensor:
        """Adds `predict` to the graph."""
        output = self.predictor.to_onnx(x)
        output = output if self.scale is None else self.scale.to_onnx(output)
        return output if self.trend is None else self.trend.to_onnx(output, rows.values)

    def predict_matrix(self, x: Array) -> Array:
        """Predictions for a preprocessed matrix, in the target's own units, before any trend."""
        output = self.predictor.predict(x)
        return output if self.scale is None else self.scale.back(output)
