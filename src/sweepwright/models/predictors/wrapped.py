"""Estimators with scikit-learn's interface, as predictors."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array, softmax
from sweepwright.core.graph import OPSETS, NotConvertibleError, Tensor
from sweepwright.core.storable import storable


def estimator_input(x: Array) -> Any:
    """A matrix in doubles, or the frame of `NamedColumns`' records."""
    return pd.DataFrame(x) if x.dtype.names else x.astype(float)


@storable("predict.estimator")
class WrappedEstimator:
    """A fitted estimator with scikit-learn's interface, as a predictor.

    The estimator knows the classes that its fold had, `seen`, as 0, 1, 2 and so on.
    """

    estimator: Any
    classes: int
    seen: Array
    columns: int
    work: float

    def predict(self, x: Array) -> Array:
        """Numbers, or probabilities from the most informative method that the estimator has."""
        x = estimator_input(x)
        if not self.classes:
            return np.asarray(self.estimator.predict(x), dtype=float).reshape(len(x), 1)
        if hasattr(self.estimator, "predict_proba"):
            shares = self.estimator.predict_proba(x)
        elif hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(x)
            shares = softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores)
        else:
            shares = np.eye(len(self.seen))[np.asarray(self.estimator.predict(x), dtype=int)]
        return shares @ self.placement

    @property
    def placement(self) -> Array:
        """The 0-or-1 matrix that maps the `seen` classes to their columns among all classes."""
        return (self.seen[:, None] == np.arange(self.classes)).astype(float)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Embeds the converted estimator in the graph."""
        output = x.graph.embed(self.converted(), x)[-1].astype(float)
        return output @ self.placement if self.classes else output.op("Reshape", [-1, 1])

    def converted(self) -> Any:
        """The estimator converted by skl2onnx. Raises `NotConvertibleError` if that fails."""
        from skl2onnx import to_onnx

        kind = type(self.estimator)
        options = {"zipmap": False} if self.classes else None
        try:
            return to_onnx(
                self.estimator,
                np.zeros((1, self.columns), np.float32),
                options=options,
                target_opset=OPSETS,
            )
        except Exception as error:  # converters raise many kinds
            raise NotConvertibleError(f"{kind.__module__}.{kind.__qualname__}") from error

    def cost(self) -> float:
        """Microseconds per row, as stated when it was fitted."""
        return self.work


@storable("predict.svc")
class SupportVectorClassifier(WrappedEstimator):
    """Probabilities from the margins between each pair of classes, without libsvm's five refits."""

    sharpness: float = 1.0
    limit: float = 2.0

    def scores(self, x: Array) -> Array:
        """For each seen class, the sum of its clipped margins against the others."""
        margins = self.estimator.decision_function(x.astype(float)).reshape(len(x), -1)
        sign = -1 if len(self.seen) == 2 else 1
        return (margins * sign).clip(-self.limit, self.limit) @ self._votes()

    def predict(self, x: Array) -> Array:
        """The softmax of the scores, multiplied by `sharpness`."""
        return softmax(self.scores(x) * self.sharpness) @ self.placement

    def to_onnx(self, x: Tensor) -> Tensor:
        """Embeds skl2onnx's graph as far as the margins, and adds the softmax."""
        from skl2onnx import to_onnx

        model = to_onnx(
            self.estimator, np.zeros((1, self.columns), np.float32), target_opset=OPSETS
        )
        (machine,) = (node for node in model.graph.node if node.op_type == "SVMClassifier")
        # The converter goes on to count votes; the margins are that one node's second output.
        name = machine.output[1]
        del model.graph.output[1:]
        model.graph.output[0].name = name
        kept = list(model.graph.node)[: list(model.graph.node).index(machine) + 1]
        del model.graph.node[len(kept) :]
        margins = x.graph.embed(model, x)[0].astype(float)
        if len(self.seen) == 2:
            margins = margins.columns([1])
        scores = margins.clip(-self.limit, self.limit) @ (self._votes() * self.sharpness)
        return scores.op("Softmax", axis=1) @ self.placement

    def _votes(self) -> Array:
        identity = np.eye(len(self.seen))
        pairs = combinations(range(len(self.seen)), 2)
        return np.array([identity[a] - identity[b] for a, b in pairs])
