"""Support vector machines. The model holds training rows, so it runs only when named."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from sweepwright.algorithms.base import SCALED_STEPS, EarlyStopping, Family, Fit, FitRequest
from sweepwright.algorithms.wrapped import WrappedEstimator, fit_estimator
from sweepwright.core.arrays import Array, softmax
from sweepwright.core.graph import OPSETS, Tensor
from sweepwright.core.space import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    Hyperparameter,
    Params,
    Range,
    one_of,
)
from sweepwright.core.storable import storable

SHARPNESSES: list[float] = np.geomspace(0.25, 8, 26).tolist()


@storable("predict.svc")
class SupportVectorClassifier(WrappedEstimator):
    """Probabilities from the margins between each pair of classes, without libsvm's five refits."""

    sharpness: float = 1.0
    limit: float = 2.0

    def scores(self, x: Array) -> Array:
        margins = self.estimator.decision_function(x.astype(float)).reshape(len(x), -1)
        return (margins * (-1 if len(self.seen) == 2 else 1)).clip(
            -self.limit, self.limit
        ) @ self._votes()

    def predict(self, x: Array) -> Array:
        return softmax(self.scores(x) * self.sharpness) @ self.placement

    def to_onnx(self, x: Tensor) -> Tensor:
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


def fit(params: Params, request: FitRequest) -> Fit:
    from sklearn.svm import SVC, SVR

    work = request.train.x.size / 3000
    if not request.classes:
        return fit_estimator(SVR(**params), request, work)
    options = {name: value for name, value in params.items() if name != "epsilon"}
    model = fit_estimator(
        SVC(**options, decision_function_shape="ovo"), request, work, SupportVectorClassifier
    ).predictor
    scores = model.scores(request.valid.x) if request.valid else np.empty(0)
    sharpness, fitted = _choose_sharpness(
        request, lambda factor: softmax(scores * factor) @ model.placement
    )
    model.sharpness = sharpness
    return replace(fitted, predictor=model)


def _choose_sharpness(
    request: FitRequest, probabilities: Callable[[float], Array]
) -> tuple[float, Fit]:
    """Picks the factor that turns margins into logits, as a stopping round is picked."""
    if request.valid is None:
        return SHARPNESSES[min(request.rounds or 10, len(SHARPNESSES)) - 1], Fit(None)
    stopping = EarlyStopping(request)
    for number, factor in enumerate(SHARPNESSES, 1):
        stopping.improved(number, probabilities(factor))
        if number > stopping.round + 3:
            break
    return SHARPNESSES[stopping.round - 1], Fit(None, stopping.held_out, stopping.round)


FAMILY = Family(
    "svm",
    fit,
    {
        "C": Hyperparameter(1.0, POSITIVE, Range(0.1, 100, log=True)),
        "gamma": Hyperparameter("scale", POSITIVE, Range(1e-3, 1, log=True), ("scale", "auto")),
        "kernel": one_of("rbf", "linear", "poly", "sigmoid", searched=False),
        "degree": Hyperparameter(3, COUNT),
        "epsilon": Hyperparameter(0.1, NOT_NEGATIVE),
    },
    steps=SCALED_STEPS,
    first_rows=3000,
)
