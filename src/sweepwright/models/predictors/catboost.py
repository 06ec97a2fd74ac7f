"""CatBoost's fitted trees."""

from functools import cached_property
from typing import Any

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.models.predictors.base import link


@storable("predict.catboost")
class CatBoostTrees:
    """A CatBoost model, held in its own binary format."""

    blob: bytes
    classes: int
    work: float

    @cached_property
    def model(self) -> Any:
        """The CatBoost object, loaded on first use."""
        from catboost import CatBoost

        return CatBoost().load_model(blob=self.blob)

    def predict(self, x: Array) -> Array:
        """Probabilities or numbers from CatBoost's raw scores, on one thread."""
        return link(self.model.predict(x, thread_count=1).reshape(len(x), -1), self.classes)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Embeds the graph that CatBoost's own converter makes."""
        from catboost.utils import convert_to_onnx_object

        model = convert_to_onnx_object(self.model)
        if not self.classes:
            return x.graph.embed(model, x)[0].op("Reshape", [-1, 1]).astype(float)
        # The last node only zips the probabilities into a mapping.
        model.graph.output[1].name = model.graph.node.pop().input[0]
        return x.graph.embed(model, x)[1].astype(float)

    def cost(self) -> float:
        """Microseconds per row, as estimated from the number of trees."""
        return self.work
