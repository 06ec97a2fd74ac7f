"""Fitted classifiers and regressors."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from sweepwright.core.arrays import Array, at_least
from sweepwright.core.graph import Graph, Tensor
from sweepwright.core.storable import storable
from sweepwright.data.cells import as_text
from sweepwright.data.schema import Rows
from sweepwright.data.target import Target
from sweepwright.models.base import Answers, Model
from sweepwright.models.calibration import Calibration
from sweepwright.models.intervals import with_interval
from sweepwright.tasks.tabular.ensemble import Ensemble
from sweepwright.tasks.tabular.spread import Spread


@storable("tabular.classifier")
class Classifier(ClassifierMixin, Model):
    """A fitted classifier: an ensemble with calibrated probabilities.

    Attributes
    ----------
    target : the target's name and classes.
    calibration : applied to the ensemble's probabilities.
    class_weights : the predicted class has the largest probability after multiplying by these,
        so it need not be the likeliest.

    Examples
    --------
    >>> model = sweepwright.load("runs/churn")
    >>> customers = pandas.read_csv("customers.csv")
    >>> model.predict(customers)
    >>> model.predict_frame(customers)  # with each class's probability
    """

    target: Target
    ensemble: Ensemble
    calibration: Calibration
    class_weights: Array

    prediction_type = str
    onnx_outputs = ("prediction", "probabilities")

    @property
    def classes_(self) -> Array:
        """The classes, in the order of `predict_proba`'s columns."""
        return self.target.classes

    def outputs(self, rows: Rows) -> Array:
        """The calibrated probabilities for encoded rows."""
        if not len(rows):
            return np.empty((0, len(self.classes_)))
        return self.finish(self.ensemble.predict(rows))

    def finish(self, averages: Array) -> Array:
        """The model's outputs, from those of its ensemble: calibrated probabilities."""
        return self.calibration.apply(averages)

    def predict_proba(self, X: Any) -> Array:
        """The probabilities, with a row for each row of `X` and a column for each of `classes_`.

        Parameters
        ----------
        X : raw rows with the training columns: a frame, a record, a list of records, or an array.

        Examples
        --------
        >>> model = sweepwright.load("runs/churn")
        >>> customers = pandas.read_csv("customers.csv")
        >>> pandas.DataFrame(model.predict_proba(customers), columns=model.classes_)
        """
        return self.outputs(self.read(X))

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        """The predicted class and each class's probability. An `interval` is refused."""
        self.refuse_interval(interval)
        return self.answer_from(self.outputs(rows))

    def answer_from(self, probabilities: Array) -> Answers:
        """The columns of `answer`, from probabilities that are known already."""
        chosen = self.classes_[(probabilities * self.class_weights).argmax(axis=1)]
        return dict(zip(self.output_names(), [chosen, *probabilities.T], strict=True))

    def output_names(self) -> list[str]:
        """The names of the columns that `answer` gives."""
        return ["prediction", *(f"probability_{label}" for label in self.target.labels)]

    def with_engine(self, engine: Any) -> Self:
        """A copy whose probabilities come from `engine.predict`, as from its ONNX graph."""
        return replace(self, ensemble=engine, calibration=Calibration(1.0, 0.0))

    def to_onnx(self, graph: Graph, interval: float) -> None:
        """Adds the model to `graph`, with the outputs `prediction` and `probabilities`."""
        probabilities = self.calibration.to_onnx(self.ensemble.to_onnx(self.schema.to_onnx(graph)))
        labels = self.classes_
        if labels.dtype.kind in "iu":
            labels = labels.astype(np.int64)
        if labels.dtype not in (np.int64, np.float64):
            labels = np.array([as_text(label) for label in labels.tolist()], dtype=object)
        chosen = (probabilities * self.class_weights).op("ArgMax", axis=1)
        graph.output("prediction", graph.op("Gather", labels, chosen), labels.dtype)
        graph.output("probabilities", probabilities, float, len(labels))


@storable("tabular.regressor")
class Regressor(RegressorMixin, Model):
    """A fitted regressor: an ensemble with conformal prediction intervals.

    Attributes
    ----------
    spread : sets the width of each row's interval.
    least : no prediction or bound is below it. With None, there is no such floor.

    Examples
    --------
    >>> model = sweepwright.load("runs/houses")
    >>> house = {"size": 120, "bedrooms": 3, "age": 10, "district": "centre"}
    >>> model.predict(house)
    >>> model.predict_frame(house, interval=0.9)  # prediction, lower and upper
    """

    target: Target
    ensemble: Ensemble
    spread: Spread
    least: float | None = None

    has_intervals = True
    onnx_outputs = ("prediction", "lower", "upper")

    def outputs(self, rows: Rows) -> Array:
        """The predictions for encoded rows, as one column."""
        return self.finish(self.ensemble.predict(rows)) if len(rows) else np.empty((0, 1))

    def finish(self, averages: Array) -> Array:
        """The model's outputs, from those of its ensemble: none is below `least`."""
        return at_least(averages, self.least)

    def predict_interval(self, X: Any, interval: float = 0.9) -> Array:
        """A lower and an upper bound for each row, as two columns.

        Parameters
        ----------
        X : raw rows with the training columns: a frame, a record, a list of records, or an array.
        interval : the share of true values that the bounds should hold.

        Examples
        --------
        >>> model = sweepwright.load("runs/houses")
        >>> house = {"size": 120, "bedrooms": 3, "age": 10, "district": "centre"}
        >>> lower, upper = model.predict_interval(house, interval=0.8)[0]
        """
        answers = self.answer(self.read(X), interval)
        return np.column_stack([answers["lower"], answers["upper"]])

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        """The prediction, with `lower` and `upper` if an `interval` is given."""
        prediction = self.outputs(rows)[:, 0]
        if interval is None:
            return {"prediction": prediction}
        reach = self.spread.conformal.factor(interval) * self.spread.relative(rows.values)
        answers = with_interval(prediction, reach)
        return answers | {"lower": at_least(answers["lower"], self.least)}

    def with_engine(self, engine: Any) -> Self:
        """A copy whose predictions come from `engine.predict`, as from its ONNX graph."""
        return replace(self, ensemble=engine)

    def to_onnx(self, graph: Graph, interval: float) -> None:
        """Adds the model to `graph`, with its prediction and the bounds for that `interval`."""
        rows = self.schema.to_onnx(graph)
        prediction, relative = self.ensemble.to_onnx(rows), self.spread.to_onnx(rows.values)
        factor = self.spread.conformal.factor(interval)
        reach = factor if relative is None else relative * factor

        def floored(value: Tensor) -> Tensor:
            return value if self.least is None else value.op("Max", self.least)

        answers = with_interval(floored(prediction), reach)
        for name, value in (answers | {"lower": floored(answers["lower"])}).items():
            graph.output(name, value, float)
