"""An ensemble: each member averages its fold models, and models with equal steps share a matrix."""

import json
from dataclasses import replace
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
    """Its models hold no `preprocessor` of their own. `members` says whose each one is."""

    preprocessor: Preprocessor
    models: list[FoldModel]
    members: list[int]


@storable("tabular.ensemble")
class Ensemble:
    """`calibration` holds a power for each member, so that a timid one is not outvoted."""

    branches: list[Branch]
    weights: Array
    calibration: Calibration | None = None
    stacker: Stacker | None = None

    @cached_property
    def averaging(self) -> Array:
        """From the outputs of all fold models to those of the members."""
        owners = np.concatenate([branch.members for branch in self.branches])
        belongs = owners == np.arange(len(self.weights))[:, None]
        return belongs / belongs.sum(axis=1, keepdims=True)

    @cached_property
    def block_rows(self) -> int:
        widest = max(branch.preprocessor.width for branch in self.branches)
        return max(100, BLOCK_CELLS // max(widest, 4 * self.averaging.shape[1]))

    def predict(self, rows: Rows) -> Array:
        if len(rows) > (step := self.block_rows):
            return np.vstack(
                [self.predict(rows.take(slice(i, i + step))) for i in range(0, len(rows), step)]
            )
        outputs = []
        for branch in self.branches:
            x = branch.preprocessor.transform(rows)
            outputs += [model.predict_matrix(x) for model in branch.models]
        members = self.averaging @ np.array(outputs).swapaxes(0, 1)
        members = self.calibration.apply(members) if self.calibration else members
        average = self.weights @ members
        return self.stacker.apply(members, average) if self.stacker else average

    def to_onnx(self, rows: GraphRows) -> Tensor:
        graph, outputs = rows.values.graph, []
        for branch in self.branches:
            x = branch.preprocessor.to_onnx(rows)
            for model in branch.models:
                output = model.predictor.to_onnx(x)
                outputs.append(output if model.scale is None else model.scale.to_onnx(output))
        members = graph.tensor(self.averaging) @ graph.side_by_side(outputs).op(
            "Reshape", [0, len(outputs), -1]
        )
        members = self.calibration.to_onnx(members) if self.calibration else members
        average = (members * self.weights[:, None]).sum(keepdims=False)
        return self.stacker.to_onnx(members, average) if self.stacker else average

    def of_first_fold(self) -> "Ensemble":
        """The models that never saw the first fold's rows, or all if the winner was refitted."""
        branches = [b for b in self.branches if json.loads(b.models[0].key)[0] == 0]
        is_whole = sum(len(branch.models) for branch in branches) == len(self.weights)
        return replace(self, branches=branches) if is_whole else self
