"""Makes probabilities mean what they say."""

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable


@storable("calibration.temperature")
class Calibration:
    """Temperature scaling. `floor` keeps every class possible."""

    power: float | Array
    floor: float

    def apply(self, probabilities: Array) -> Array:
        """The probabilities, raised to `power` and scaled to sum to one."""
        raised = (probabilities + self.floor) ** self.power
        return raised / raised.sum(axis=-1, keepdims=True)

    def to_onnx(self, probabilities: Tensor) -> Tensor:
        """Adds the temperature scaling to the graph."""
        raised = (probabilities + self.floor).op("Pow", self.power)
        return raised / raised.sum(axis=-1)
