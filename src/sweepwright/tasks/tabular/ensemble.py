"""An ensemble: each member averages its fold models, and models with equal steps share a matrix."""

from functools import cached_property

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.schema import GraphRows, Rows
from sweepwright.models.calibration import Calibration
from sweepwright.models.fold_model import FoldModel
from sweepwright.models.preprocessor import Preprocessor
from sweepwright.models.stacker import Stacker

BLOCK_CELLS = 1_000_000


@storable("tabular.branch")
class Branch:
    """Fold models that share one preprocessor, and so one matrix.

    Attributes
    ----------
    models : they hold no `preprocessor` of their own.
    members : for each model, the index of the ensemble member that it belongs to.
    """

    preprocessor: Preprocessor
    models: list[FoldModel]
    members: list[int]


@storable("tabular.ensemble")
class Ensemble:
    """A weighted average of members, each of which averages its fold models.

    Attributes
    ----------
    weights : one for each member.
    calibration : holds a power for each member, so that an underconfident one is not outvoted.
    stacker : makes the final outputs from the members' outputs and their average.
    """

    branches: list[Branch]
    weights: Array
    calibration: Calibration | None = None
    stacker: Stacker | None = None

    @cached_property
    def averaging(self) -> Array:
        """The matrix that turns the outputs of all fold models into those of the members."""
        owners = np.concatenate([branch.members for branch in self.branches])
        belongs = owners == np.arange(len(self.weights))[:, None]
        return belongs / belongs.sum(axis=1, keepdims=True)

    @cached_property
    def block_rows(self) -> int:
        """How many rows are predicted at a time, which bounds the memory used."""
        widest = max(branch.preprocessor.width for branch in self.branches)
        return max(100, BLOCK_CELLS // max(widest, 4 * self.averaging.shape[1]))

    def cost(self) -> float:
        """Roughly the microseconds that one more row takes."""
        models = (model for branch in self.branches for model in branch.models)
        steps = sum(branch.preprocessor.width for branch in self.branches) / 100
        return 1 + steps + sum(model.predictor.cost() for model in models)

    def predict(self, rows: Rows) -> Array:
        """Each row's class probabilities, or its prediction as one column."""
        size = self.block_rows
        if len(rows) > size:
            blocks = [slice(start, start + size) for start in range(0, len(rows), size)]
            return np.vstack([self.predict(rows.take(block)) for block in blocks])
        outputs = []
        for branch in self.branches:
            x = branch.preprocessor.transform(rows)
            outputs += [model.predict(x, rows) for model in branch.models]
        members = self.averaging @ np.array(outputs).swapaxes(0, 1)
        members = self.calibration.apply(members) if self.calibration else members
        average = self.weights @ members
        return self.stacker.apply(members, average) if self.stacker else average

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """The ONNX form of `predict`."""
        graph, outputs = rows.values.graph, []
        for branch in self.branches:
            x = branch.preprocessor.to_onnx(rows)
            outputs += [model.to_onnx(x, rows) for model in branch.models]
        averaging = graph.tensor(self.averaging)
        by_model = graph.side_by_side(outputs).op("Reshape", [0, len(outputs), -1])
        members = averaging @ by_model
        members = self.calibration.to_onnx(members) if self.calibration else members
        average = (members * self.weights[:, None]).sum(keepdims=False)
        return self.stacker.to_onnx(members, average) if self.stacker else average
