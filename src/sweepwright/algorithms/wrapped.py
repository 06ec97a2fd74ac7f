"""Any estimator with scikit-learn's interface as a predictor, the user's own among them."""

import inspect
from typing import Any

import numpy as np

from sweepwright.algorithms.base import SCALED_STEPS, Family, Fit, FitRequest
from sweepwright.core.arrays import Array, softmax
from sweepwright.core.errors import InputError, unknown
from sweepwright.core.graph import OPSETS, NotConvertibleError, Tensor
from sweepwright.core.imports import import_object
from sweepwright.core.space import Params
from sweepwright.core.storable import storable


@storable("predict.estimator")
class WrappedEstimator:
    """The estimator knows the classes that its fold had, `seen`, as 0, 1, 2 and so on."""

    estimator: Any
    classes: int
    seen: Array
    columns: int
    work: float

    def predict(self, x: Array) -> Array:
        x = x.astype(float)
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
        return (self.seen[:, None] == np.arange(self.classes)).astype(float)

    def to_onnx(self, x: Tensor) -> Tensor:
        output = x.graph.embed(self.converted(), x)[-1].astype(float)
        return output @ self.placement if self.classes else output.op("Reshape", [-1, 1])

    def converted(self) -> Any:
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
        return self.work


def fit_estimator(
    estimator: Any,
    request: FitRequest,
    work: float = 10.0,
    kind: type[WrappedEstimator] = WrappedEstimator,
    **options: Any,
) -> Fit:
    seen, y = (
        np.unique(request.train.y, return_inverse=True)
        if request.classes
        else (np.empty(0), request.train.y)
    )
    if request.train.weight is not None:
        options["sample_weight"] = request.train.weight
    estimator.fit(request.train.x.astype(float), y, **options)
    return Fit(kind(estimator, request.classes, seen, request.train.x.shape[1], work))


def own_family(name: str, path: str, given: list[str]) -> Family:
    """The family for a class that the user names by its import path."""
    kind = import_object(path)
    if not all(hasattr(kind, method) for method in ("fit", "predict")):
        raise InputError(f"algorithms.{name}.class: {path} needs the methods fit and predict.")
    accepted = inspect.signature(kind).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in given:
            if key not in accepted:
                raise unknown(f"hyperparameter of {name}", key, accepted)

    def fit(params: Params, request: FitRequest) -> Fit:
        seeded = {"random_state": request.seed} if "random_state" in accepted_names else {}
        return fit_estimator(kind(**seeded | params), request)

    accepted_names = set(accepted)
    fit_arguments = inspect.signature(kind.fit).parameters.values()
    takes_weights = any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in fit_arguments)
    return Family(name, fit, {}, SCALED_STEPS, takes_weights=takes_weights, is_own=True)
