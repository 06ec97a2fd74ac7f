"""What every fitted model can do."""

import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import TaskType
from sweepwright.data.schema import Cells, Rows, Schema, stray_notes
from sweepwright.data.tables import LISTS, dense
from sweepwright.models.profile import TrainingProfile
from sweepwright.models.recipe import Recipe

Answers = dict[str, Array]
LEAST_ROWS_TO_WARN = 50


@dataclass(eq=False, repr=False)
class Model(BaseEstimator):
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
        cells = self.schema.select(self._as_table(X))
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

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Always raises `TypeError`. scikit-learn expects an estimator to have this method."""
        raise TypeError(
            "A loaded model is fitted for good. Train with tune, AutoClassifier or AutoRegressor."
        )

    def _as_table(self, X: Any) -> pd.DataFrame | Cells:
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

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<Sweepwright {self.task} model on {len(self.schema.inputs)} columns>"
