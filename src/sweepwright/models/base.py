"""What every fitted model can do."""

import warnings
from collections import Counter
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import TaskType
from sweepwright.data.cells import texts_of
from sweepwright.data.schema import Cells, Rows, Schema, stray_notes
from sweepwright.data.tables import LISTS, dense, unique_names
from sweepwright.models.drift import DriftMonitor
from sweepwright.models.profile import TrainingProfile
from sweepwright.models.recipe import Recipe

Answers = dict[str, Array]
LEAST_ROWS_TO_WARN = 50


@dataclass(eq=False, repr=False)
class Model:
    """A fitted scikit-learn estimator that takes raw rows: a frame, records, or an array.

    Get one from `sweepwright.load`. It does its own preprocessing, and cannot be fitted again.

    Attributes
    ----------
    schema : the columns that it reads, and how each is parsed.
    task_name : the kind of task, such as "regression". `task` gives it as a `TaskType`.
    about : facts about its training, such as the name of the target.
    recipe : how it was made, which is enough to make it again on other rows.
    profile : how each column was distributed in the training data.

    Examples
    --------
    >>> import sweepwright
    >>> model = sweepwright.load("runs/houses")
    >>> model.predict({"size": 120, "bedrooms": 3, "age": 10, "district": "centre"})
    """

    schema: Schema
    task_name: str
    about: dict[str, Any] = field(default_factory=dict, kw_only=True)
    # A model of format 1 has neither.
    recipe: Recipe | None = field(default=None, kw_only=True)
    profile: TrainingProfile | None = field(default=None, kw_only=True)

    prediction_type: ClassVar[type] = float
    has_intervals: ClassVar[bool] = False
    # With none, the model has no ONNX form.
    onnx_outputs: ClassVar[tuple[str, ...]] = ()

    @property
    def task(self) -> TaskType:
        """The kind of task that it was trained for."""
        return TaskType(self.task_name)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that it reads."""
        return np.array([column.name for column in self.schema.inputs], dtype=object)

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        """The columns that `sweepwright predict` writes, by name, for rows from `read`."""
        raise NotImplementedError

    def output_names(self) -> list[str]:
        """The names of the columns that `answer` gives by default."""
        return ["prediction"]

    def predict(self, X: Any) -> Array:
        """The prediction for each row.

        Parameters
        ----------
        X : raw rows, as a frame, a record, a list of records, or a dict of columns. An array must
            have the training table's columns in their order, less the target.

        Returns
        -------
        An array with one number, class or cluster for each row.

        Examples
        --------
        >>> model = sweepwright.load("runs/houses")
        >>> model.predict({"size": 120, "bedrooms": 3, "age": 10, "district": "centre"})
        """
        return self.answer(self.read(X))["prediction"]

    def predict_frame(self, X: Any, interval: float | None = None) -> pd.DataFrame:
        """The predictions as a frame, with class probabilities or a prediction interval.

        Parameters
        ----------
        X : raw rows, in any form that `predict` takes.
        interval : the share of true values that the interval should cover, such as 0.9. Only for
            regression and forecasts.

        Returns
        -------
        A frame with `prediction`, and with a classifier's probabilities or an interval's `lower`
        and `upper`. If `X` is a frame, the result has its index.

        Examples
        --------
        >>> model = sweepwright.load("runs/houses")
        >>> house = {"size": 120, "bedrooms": 3, "age": 10, "district": "centre"}
        >>> frame = model.predict_frame(house, interval=0.9)
        >>> widths = frame["upper"] - frame["lower"]
        """
        return pd.DataFrame(
            self.answer(self.read(X), interval),
            index=X.index if isinstance(X, pd.DataFrame) else None,
        )

    def read(self, X: Any) -> Rows:
        """Parses raw rows into typed ones, and warns of values that are unlike training's."""
        cells = self.schema.select(self.as_table(X))
        rows = self.schema.encode(cells)
        notes = stray_notes(rows.strays)
        notes += self.unanswered_notes(self.unanswered(rows, cells), len(rows))
        if len(rows) >= LEAST_ROWS_TO_WARN:
            notes += self.novelty_notes(self.schema.novelty(rows), len(rows))
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return rows

    def named(self, frame: pd.DataFrame, is_headerless: bool) -> pd.DataFrame:
        """The frame, with training's column names if it is a headerless file without the target.

        Such a file has one column fewer than training's.
        """
        names = [name for name in self.schema.header if name != self.about.get("target")]
        is_shifted = (
            is_headerless and self.schema.stored_options.headerless and frame.shape[1] == len(names)
        )
        return frame.set_axis(names, axis=1) if is_shifted else frame

    def novelty_notes(self, counts: Array, rows: int) -> list[str]:
        """Warnings about values that training never saw, from their `counts` in so many `rows`."""
        return self.schema.novelty_notes(counts, rows)

    def unanswered(self, rows: Rows, cells: Cells) -> Counter[str]:
        """How many of the rows get NaN for an answer, by the reason."""
        return Counter()

    def unanswered_notes(self, counts: Counter[str], rows: int) -> list[str]:
        """Warnings from those `counts` in so many `rows`. Raises `InputError` if they are all."""
        return []

    def refuse_interval(self, interval: float | None) -> None:
        """Raises `InputError` if an interval is asked for. For tasks that have none."""
        if interval is not None:
            raise InputError(
                f"Intervals are for regression and forecasts, and this task is {self.task}. "
                "Leave it out."
            )

    def require_two_classes(self, what: str) -> None:
        """Raises `InputError` unless it is a binary classifier, which `what` needs."""
        if self.task is not TaskType.BINARY:
            raise InputError(
                f"{what} is for two classes, and this task is {self.task}. Leave it out."
            )

    def with_threshold(self, threshold: float) -> Self:
        """Only a classifier of two classes has a threshold."""
        self.require_two_classes("A threshold")
        return self

    def outdated(self, part: str) -> str:
        """The message for a part that a model of an earlier release lacks."""
        return (
            f"This model is from a release that stored no {part}. `sweepwright resume RUN` adds "
            "that from its training file, and `sweepwright refit RUN --data FILE` from any rows."
        )

    def explain(self, X: Any) -> pd.DataFrame:
        """Why each row got its prediction: the Shapley value of each raw column.

        Only classification and regression have reasons.

        Parameters
        ----------
        X : raw rows, in any form that `predict` takes.

        Returns
        -------
        A frame with a column for each input, and `base`, the average prediction. A row adds up to
        its prediction: the number, the positive class's probability, or else the predicted class's.

        Examples
        --------
        >>> sweepwright.load("runs/churn").explain(customers[:10])
        """
        names = unique_names(["base", *self.feature_names_in_])[0]
        return pd.DataFrame(
            self.effects(self.read(X)),
            index=X.index if isinstance(X, pd.DataFrame) else None,
            columns=[*names[1:], "base"],
        )

    def effects(self, rows: Rows) -> Array:
        """The values of `explain`, for rows from `read`."""
        raise InputError(
            f"Reasons are for classification and regression, and this task is {self.task}. "
            "Its report shows what it found."
        )

    def reasons(self, rows: Rows, cells: Cells, count: int) -> Answers:
        """The `reason_N`, `value_N` and `effect_N` of each row's largest effects."""
        effects, names = self.effects(rows)[:, :-1], self.feature_names_in_
        largest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :count]
        values = np.array([texts_of(cells[name]) for name in names]).reshape(len(names), -1)
        each, answers = np.arange(len(rows)), {}
        for rank, columns in enumerate(largest.T, 1):
            answers[f"reason_{rank}"] = names[columns]
            answers[f"value_{rank}"] = values[columns, each]
            answers[f"effect_{rank}"] = effects[each, columns]
        return answers

    def evaluate(self, X: Any, y: Any = None, **options: Any) -> dict[str, Any]:
        """Scores the model on labelled rows, as `sweepwright evaluate --json` does.

        Parameters
        ----------
        X : a frame or a file. It holds the target too, unless `y` is given.
        y : the target of each row.
        **options : `by`, a column whose groups are compared; `metric`; and `threshold`.

        Examples
        --------
        >>> sweepwright.load("runs/churn").evaluate(last_month, by="gender")["groups"]
        """
        is_file = isinstance(X, str | Path)
        table = X if is_file else pd.DataFrame(self.as_table(X))
        if y is not None:
            table = table.assign(**{self.about.get("target", "y"): np.asarray(y)})
        return _api("judging").evaluate(self, table, **options)

    def drift(self, X: Any) -> dict[str, Any]:
        """Compares rows with the training data, as `sweepwright drift --json` does.

        Parameters
        ----------
        X : raw rows, in any form that `predict` takes. They need no target.

        Examples
        --------
        >>> sweepwright.load("runs/churn").drift(this_month)["drifted"]
        """
        monitor = self.drift_monitor()
        monitor.add(self.schema.encode(self.schema.select(self.as_table(X))))
        return monitor.report()

    @property
    def tells_drift(self) -> bool:
        """Whether it has a `drift_monitor`."""
        has_bins = self.profile is not None and self.profile.sample is not None
        return has_bins and self.task is not TaskType.FORECASTING

    def drift_monitor(self) -> DriftMonitor:
        """A new monitor, to which rows can be added batch by batch."""
        if self.task is TaskType.FORECASTING:
            raise InputError("A forecast's rows are meant to be new. `evaluate` shows its errors.")
        if self.profile is None or not self.tells_drift:
            raise InputError(self.outdated("profile of its training data"))
        return DriftMonitor(self.schema, self.profile, getattr(self, "importances", None))

    def export(self, path: str | Path, format: str | None = None, **options: Any) -> None:
        """Writes the model for shipping, as `sweepwright export` does.

        Parameters
        ----------
        path : the file or folder to write.
        format : "onnx", "skops", "mlflow", "java" or "docker". By default the ending of `path`
            tells the first two, and anything else is "mlflow".
        **options : `force`, to replace what is there; and `interval`, for an ONNX regressor.

        Examples
        --------
        >>> sweepwright.load("runs/churn").export("churn.onnx")
        """
        _api("exporting").export(self, format, Path(path), **options)

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Always raises `TypeError`. scikit-learn expects an estimator to have this method."""
        raise TypeError(
            "A loaded model is fitted for good. Train with tune, AutoClassifier or AutoRegressor."
        )

    def as_table(self, X: Any) -> pd.DataFrame | Cells:
        """Raw rows in any form that `predict` takes, as named columns."""
        if isinstance(X, pd.DataFrame):
            return X
        X = X.to_dict() if isinstance(X, pd.Series) else dense(X)
        if isinstance(X, dict):
            vectors = {path[0] for path in self.schema.paths.values() if isinstance(path[1], int)}
            if any(isinstance(v, (*LISTS, pd.Series)) for k, v in X.items() if k not in vectors):
                has_lists = any(isinstance(value, list) for value in X.values())
                return pd.DataFrame(X, dtype=object if has_lists else None)
            return {str(name): [value] for name, value in X.items()}
        if isinstance(X, list) and X and isinstance(X[0], dict):
            return pd.DataFrame(X, dtype=object)
        frame = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
        if isinstance(frame.columns, pd.RangeIndex):
            names = [name for name in self.schema.header if name != self.about.get("target")]
            if frame.shape[1] != len(names):
                raise InputError(
                    f"The rows have {frame.shape[1]} columns, and training's had {len(names)}. "
                    "Pass a frame with names."
                )
            frame.columns = names
        return frame

    # scikit-learn's protocol, without its base class, whose import would double a command's time.
    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        tags = Tags(None, TargetTags(False), input_tags=InputTags(allow_nan=True, string=True))
        if self.task.has_classes:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        elif self.task is TaskType.REGRESSION:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """None, since it is fitted for good. scikit-learn expects this method."""
        return {}

    def __repr__(self) -> str:
        return f"<Sweepwright {self.task} model on {len(self.schema.inputs)} columns>"


def _api(name: str) -> Any:
    """Found by name, since predicting must not import what scores or exports a model."""
    return import_module(f"sweepwright.api.{name}")
