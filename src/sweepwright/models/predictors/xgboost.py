"""XGBoost's fitted trees."""

from functools import cached_property
from typing import Any

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.models.predictors.base import as_columns


@storable("predict.xgboost")
class XGBoostTrees:
    """An XGBoost model, held in its own binary format, which later versions read."""

    blob: bytes
    classes: int
    columns: int
    work: float

    @cached_property
    def booster(self) -> Any:
        """The XGBoost booster, loaded on first use."""
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.blob))

    def predict(self, x: Array) -> Array:
        """The booster's probabilities or numbers, as doubles."""
        return as_columns(self.booster.inplace_predict(x).astype(float), self.classes)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Embeds the graph that onnxmltools makes."""
        from onnxmltools import convert_xgboost
        from onnxmltools.convert.common.data_types import FloatTensorType

        model = convert_xgboost(
            self.booster, initial_types=[("x", FloatTensorType([None, self.columns]))]
        )
        return x.graph.embed(model, x)[-1].astype(float)

    def cost(self) -> float:
        """Microseconds per row, as estimated from the trees' number and depth."""
        return self.work
