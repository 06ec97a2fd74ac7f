"""What every fitted model can do."""

import warnings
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
    """A fitted scikit-learn estimator that takes raw rows: a frame, records, or an array."""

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
        return TaskType(self.task_name)

    @property
    def feature_names_in_(self) -> Array:
        return np.array([column.name for column in self.schema.inputs], dtype=object)

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        """The columns that `sweepwright predict` writes."""
        raise NotImplementedError

    def output_names(self) -> list[str]:
        return ["prediction"]

    def predict(self, X: Any) -> Array:
        return self.answer(self.read(X))["prediction"]

    def predict_frame(self, X: Any, interval: float | None = None) -> pd.DataFrame:
        """The prediction with its probabilities, or with `lower` and `upper` for an `interval`."""
        return pd.DataFrame(
            self.answer(self.read(X), interval),
            index=X.index if isinstance(X, pd.DataFrame) else None,
        )

    def read(self, X: Any) -> Rows:
        rows = self.schema.encode(self.schema.select(self._as_table(X)))
        notes = stray_notes(rows.strays)
        if len(rows) >= LEAST_ROWS_TO_WARN:
            notes += self.novelty_notes(self.schema.novelty(rows), len(rows))
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return rows

    def named(self, frame: pd.DataFrame, is_headerless: bool) -> pd.DataFrame:
        """A file with no header, and one column fewer than training's, lacks the target."""
        names = [name for name in self.schema.header if name != self.about.get("target")]
        is_shifted = (
            is_headerless and self.schema.stored_options.headerless and frame.shape[1] == len(names)
        )
        return frame.set_axis(names, axis=1) if is_shifted else frame

    def novelty_notes(self, counts: Array, rows: int) -> list[str]:
        return self.schema.novelty_notes(counts, rows)

    def refuse_interval(self, interval: float | None) -> None:
        if interval is not None:
            raise InputError(
                f"Intervals are for regression and forecasts, and this task is {self.task}. "
                "Leave it out."
            )

    def fit(self, X: Any = None, y: Any = None) -> Self:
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
                return pd.DataFrame(
                    X, dtype=object if any(isinstance(v, list) for v in X.values()) else None
                )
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
