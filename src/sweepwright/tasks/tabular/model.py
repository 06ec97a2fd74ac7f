"""Fitted classifiers and regressors."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sweepwright.core.arrays import Array, at_least
from sweepwright.core.errors import InputError
from sweepwright.core.graph import Graph, Tensor
from sweepwright.core.storable import storable
from sweepwright.core.task_type import TaskType
from sweepwright.data.cells import as_text
from sweepwright.data.schema import Rows
from sweepwright.data.target import Target
from sweepwright.models.background import Background
from sweepwright.models.base import Answers, Model
from sweepwright.models.calibration import Calibration
from sweepwright.models.intervals import with_interval
from sweepwright.tasks.tabular.ensemble import Ensemble
from sweepwright.tasks.tabular.shapley import Explainer
from sweepwright.tasks.tabular.spread import Spread


@dataclass(eq=False, repr=False)
class TabularModel(Model):
    """What classifiers and regressors share.

    Attributes
    ----------
    target : the target's name, and any classes.
    importances, background : for explanations. A model of format 1 has neither.
    """

    target: Target
    ensemble: Ensemble
    importances: Array | None = field(default=None, kw_only=True)
    background: Background | None = field(default=None, kw_only=True)

    @property
    def feature_importances_(self) -> Array:
        """For each of `feature_names_in_`, its share in how far the predictions move."""
        if self.importances is None:
            raise AttributeError(self.outdated("importances"))
        return self.importances

    def outputs(self, rows: Rows) -> Array:
        """For encoded rows: each class's calibrated probability, or one column of numbers."""
        if not len(rows):
            return np.empty((0, max(1, len(self.target.classes))))
        return self.finish(self.ensemble.predict(rows))

    def finish(self, averages: Array) -> Array:
        """The model's outputs, from those of its ensemble."""
        raise NotImplementedError

    def explained_outputs(self, rows: Rows) -> Array:
        """The index of the output that each row's effects add up to."""
        return np.zeros(len(rows), int)

    def effects(self, rows: Rows) -> Array:
        """The values of `explain`, for rows from `read`."""
        return self._explainer.effects(rows, self.explained_outputs(rows))

    @cached_property
    def _explainer(self) -> Explainer:
        if self.background is None:
            raise InputError(self.outdated("background for reasons"))
        return Explainer(self.schema, self.background, self.outputs)


@storable("tabular.classifier")
class Classifier(TabularModel):
    """A fitted classifier: an ensemble with calibrated probabilities.

    Attributes
    ----------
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

    calibration: Calibration
    class_weights: Array

    prediction_type = str
    onnx_outputs = ("prediction", "probabilities")

    @property
    def classes_(self) -> Array:
        """The classes, in the order of `predict_proba`'s columns."""
        return self.target.classes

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

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, as for any classifier of scikit-learn."""
        from sklearn.metrics import accuracy_score

        return accuracy_score(y, self.predict(X), sample_weight=sample_weight)

    @property
    def threshold(self) -> float:
        """Of two classes, the positive one is predicted when its probability is over this."""
        return float(1 - self.class_weights[self.target.positive] / self.class_weights.sum())

    def with_threshold(self, threshold: float) -> Self:
        """A copy that predicts the positive class when its probability is over `threshold`.

        Examples
        --------
        >>> sweepwright.load("runs/churn").with_threshold(0.3).export("churn.onnx")
        """
        super().with_threshold(threshold)
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold is {threshold:g}. Give a probability, such as 0.3.")
        weights = np.full(2, float(threshold))
        weights[self.target.positive] = 1 - threshold
        return replace(self, class_weights=weights, about=self.about | {"better_threshold": None})

    def with_costs(self, false_positive: float, false_negative: float) -> Self:
        """A copy whose threshold makes the expected cost of its errors least."""
        costs = {"false_positive": false_positive, "false_negative": false_negative}
        model = self.with_threshold(false_positive / (false_positive + false_negative))
        return replace(model, about=self.about | {"costs": costs})

    def explained_outputs(self, rows: Rows) -> Array:
        """The positive class of two, or else each row's predicted class."""
        if self.task is TaskType.BINARY:
            return np.full(len(rows), self.target.positive)
        return (self.outputs(rows) * self.class_weights).argmax(axis=1)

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
class Regressor(TabularModel):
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

    spread: Spread
    least: float | None = None

    has_intervals = True
    onnx_outputs = ("prediction", "lower", "upper")

    def finish(self, averages: Array) -> Array:
        """The model's outputs, from those of its ensemble: none is below `least`."""
        return at_least(averages, self.least)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², as for any regressor of scikit-learn."""
        from sklearn.metrics import r2_score

        return r2_score(y, self.predict(X), sample_weight=sample_weight)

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
