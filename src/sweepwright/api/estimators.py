"""Sweeps as scikit-learn estimators. They write and log nothing until they are told to."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from sweepwright.api.identity import digest_rows
from sweepwright.api.preparing import prepared_task
from sweepwright.api.progress import default_display
from sweepwright.api.result import Result
from sweepwright.api.seeds import seed_of
from sweepwright.config.loading import load_pipeline
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import CLASSIFICATION, TaskType
from sweepwright.core.trial import Trial
from sweepwright.data.cells import match_name
from sweepwright.data.tables import Table, dense, unique_names
from sweepwright.store.leaderboard import leaderboard
from sweepwright.tasks.base import Runtime
from sweepwright.tasks.registry import preload_for
from sweepwright.tasks.shared.preparing import prepare_task
from sweepwright.tasks.shared.sweep import TableSweep
from sweepwright.tasks.shared.task import TaskOptions
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.callback import Callback, Progress
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.executors.start import start_executor
from sweepwright.tuning.objective import JobResult

_TARGET, _WEIGHT, _GROUP = "(target)", "(sample_weight)", "(groups)"


class _Collector(Callback):
    def __init__(self, display: Callback) -> None:
        self.trials: list[Trial] = []
        self._display = display

    def message(self, text: str) -> None:
        self._display.message(text)

    def tick(self, progress: Progress) -> None:
        self._display.tick(progress)

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        self.trials.append(trial.as_fitted())


def _name_of(y: Any, X: Any) -> str:
    """The target's own name, unless it has none or a column has it too."""
    name, columns = getattr(y, "name", None), map(str, getattr(X, "columns", []))
    is_usable = isinstance(name, str) and name and hasattr(X, "columns")
    return str(name) if is_usable and not match_name(str(name), columns) else _TARGET


class _AutoEstimator(BaseEstimator):
    _task: TaskType

    def __init__(
        self,
        time_budget: float | str | None = None,
        metric: str | Callable[..., float] | None = None,
        trials: int | None = None,
        search: str = "bayes",
        algorithms: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        ensemble: bool = True,
        pipeline: Any = None,
    ) -> None:
        self.time_budget = time_budget
        self.metric = metric
        self.trials = trials
        self.search = search
        self.algorithms = algorithms
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.ensemble = ensemble
        self.pipeline = pipeline

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Runs a sweep on `X` and `y`, and keeps the winner.

        Parameters
        ----------
        X : a data frame, an array or a sparse matrix. The columns that `pipeline` names have the
            roles that they have on the command line.
        y : the target of each row.
        sample_weight : a weight for each row, for every fit and every metric.
        groups : a value for each row. Rows with the same value stay in one fold.

        Returns
        -------
        self : the fitted estimator.

        Examples
        --------
        >>> model.fit(X, y, groups=customer_ids)
        """
        budget = Budget()
        settings = self._settings(_name_of(y, X), sample_weight is not None, groups is not None)
        search = settings.search
        budget.limit_to(search)
        with start_executor(search, preload_for(self._task)) as executor:
            frame, labels = self._training_table(X, y, sample_weight, groups, settings)
            options = TaskOptions(
                executor.slots,
                metric=self.metric if callable(self.metric) else None,
                labels=labels,
                finds_ids=hasattr(X, "columns"),
                checks_splits=False,
            )
            task = prepare_task(Table.of(frame, settings.data), settings, options)
            del task.data.schema.header[self.n_features_in_ :]  # the columns that `fit` added
            collector = _Collector(default_display())
            runtime = Runtime(Dispatcher(executor, budget), collector)
            conclusion = TableSweep(task, runtime).run()
        described: dict[str, Any] = {"name": type(self).__name__, "digest": digest_rows(task.data)}
        described |= {"rows": len(task.data.rows), "columns": task.data.schema.header}
        prepared = replace(prepared_task(task, described), sweep=None)
        self._fitted = settings, prepared, collector.trials, conclusion
        self.model_: Any = conclusion.model
        self.summary_ = conclusion.summary
        self.leaderboard_ = leaderboard(
            collector.trials, self.summary_, task.metric.higher_is_better
        )
        for finding in task.data.findings:
            if finding.kind == "leak" and not finding.handled:
                warnings.warn(finding.message, stacklevel=2)
        return self

    def predict(self, X: Any) -> Array:
        """Predicts the target of each row.

        Parameters
        ----------
        X : rows with the columns that `fit` saw, as a data frame, an array or a list of dicts.

        Returns
        -------
        predictions : an array with one class label or number for each row.

        Examples
        --------
        >>> model.fit(X, y).predict(X_new)
        """
        rows = self._checked(X)
        return self.model_.predict(rows)

    @property
    def feature_importances_(self) -> Array:
        """For each column of `X`, its share in how far the predictions move, or 0 if unused."""
        check_is_fitted(self, "model_")
        model, shares = self.model_, Counter[str]()
        for name, share in zip(model.feature_names_in_, model.feature_importances_, strict=True):
            shares[model.schema.paths.get(name, [name])[0]] += share
        return np.array([shares[name] for name in model.schema.header], dtype=float)

    def explain(self, X: Any) -> pd.DataFrame:
        """Why each row got its prediction: a frame of each used column's effect, and `base`.

        Examples
        --------
        >>> model.explain(X_new[:10])
        """
        rows = self._checked(X)
        return self.model_.explain(rows)

    def evaluate(self, X: Any, y: Any = None, **options: Any) -> dict[str, Any]:
        """Scores the model on labelled rows, as a loaded model's `evaluate` does.

        `X` holds the target too, under the name that it had in `fit`, unless `y` is given.

        Examples
        --------
        >>> model.evaluate(X_test, y_test, by="gender")
        """
        check_is_fitted(self, "model_")
        return self.model_.evaluate(X if y is None else self._checked(X), y, **options)

    def export(self, path: str | Path, format: str | None = None, **options: Any) -> None:
        """Writes the model for shipping, as a loaded model's `export` does.

        Examples
        --------
        >>> model.export("churn.onnx")
        """
        check_is_fitted(self, "model_")
        self.model_.export(path, format, **options)

    def save(self, out: str | Path | None = None, force: bool = False) -> Result:
        """Saves the fit as a run, with its report and its MLflow runs. Nothing is fitted again.

        Parameters
        ----------
        out : the run folder. A new one under runs/ by default.
        force : replace the run that `out` holds.

        Examples
        --------
        >>> model.fit(X, y).save("runs/churn")
        """
        from sweepwright.api.saving import save_run

        check_is_fitted(self, "model_")
        return save_run(*self._fitted, out, force)

    def _settings(self, target: str, has_weights: bool, has_groups: bool) -> Pipeline:
        stated = load_pipeline(self.pipeline, {})
        for setting, column, argument, is_given in (
            ("data.weight", stated.data.weight, "sample_weight", has_weights),
            ("validation.group", stated.validation.group, "groups", has_groups),
        ):
            if column and is_given:
                raise InputError(f"The pipeline sets {setting}, and fit has {argument}. Give one.")
        if stated.stated_task not in (None, TaskType.REGRESSION, *CLASSIFICATION):
            raise InputError(
                f"{type(self).__name__} does no {stated.stated_task}. "
                "Pass this pipeline to sweepwright.tune."
            )
        search = {
            "time": self.time_budget,
            "trials": self.trials,
            "metric": None if callable(self.metric) else self.metric,
            "workers": self.n_jobs and effective_n_jobs(self.n_jobs),
            "seed": seed_of(self.random_state) or None,
            "method": None if self.search == "bayes" else self.search,
            "ensemble": None if self.ensemble else False,
        }
        data = {"target": stated.data.target or target}
        if has_weights:
            data["weight"] = _WEIGHT
        tree: dict[str, Any] = {
            "task": self._task,
            "search": {key: value for key, value in search.items() if value is not None},
            "data": data,
            "validation": {"group": _GROUP} if has_groups else {},
        }
        if self.algorithms:
            tree["algorithms"] = self.algorithms
        return load_pipeline(self.pipeline, tree)

    def _training_table(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, settings: Pipeline
    ) -> tuple[pd.DataFrame, Array | None]:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        frame = self._as_frame(X)
        self.n_features_in_ = frame.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in frame.columns):
            self.feature_names_in_ = np.asarray(frame.columns, dtype=object)
        if not isinstance(y, pd.Series):
            y = column_or_1d(
                np.asarray(y, dtype=object if isinstance(y, list) else None), warn=True
            )
        target = pd.Series(y).reset_index(drop=True).infer_objects()
        check_consistent_length(frame, target, sample_weight, groups)
        frame = frame.rename(columns=str).reset_index(drop=True)
        name = settings.data.target or _TARGET
        # Classes that the pipeline merges are read as a file's would be.
        is_merged = any(match_name(column, [name]) for column in settings.cleaning.merge)
        values, labels = (target.to_numpy(), None) if is_merged else self._target_column(target)
        # `y` takes the place of a target that is still in `X`, which would give the answer away.
        added = {match_name(name, list(frame.columns)) or name: values}
        added |= {_WEIGHT: sample_weight, _GROUP: groups}
        for column, cells in added.items():
            if cells is not None:
                frame[column] = column_or_1d(cells)
        return frame, labels

    def _target_column(self, target: pd.Series) -> tuple[Any, Array | None]:
        return target.to_numpy(), None

    @staticmethod
    def _as_frame(X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return X.set_axis(unique_names(X.columns)[0], axis=1) if X.columns.nlevels > 1 else X
        if hasattr(X, "to_pandas"):
            return X.to_pandas()
        dtype = object if isinstance(X, list) else None
        array = check_array(dense(X), dtype=dtype, ensure_all_finite=False)
        return pd.DataFrame(array).infer_objects()

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "model_")
        X = dense(X)
        if isinstance(X, dict) or (isinstance(X, list) and X and isinstance(X[0], dict)):
            return X
        frame = self._as_frame(X)
        if hasattr(X, "columns") and (
            hasattr(self, "feature_names_in_")
            or set(map(str, frame.columns)) & set(self.model_.schema.header)
        ):
            return frame.rename(columns=str) if isinstance(frame.columns, pd.RangeIndex) else frame
        if frame.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {frame.shape[1]} features, "
                f"but {type(self).__name__} is expecting {self.n_features_in_} features as input."
            )
        return frame.set_axis(self.model_.schema.header, axis=1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.non_deterministic = self.trials is None
        return tags


class AutoClassifier(ClassifierMixin, _AutoEstimator):
    """A scikit-learn classifier that searches for the best model within a budget.

    Parameters
    ----------
    time_budget : seconds, or a text such as "5m". 60 s when `trials` is unset too.
    metric : a metric's name, ours or scikit-learn's; a scorer; a function of (y_true, y_pred); or
        the import path of either.
    trials : how many trials to run. With a count, a fit repeats exactly.
    search : "bayes", "random" or "grid".
    algorithms : a list of names, or a mapping from names to spaces as in a pipeline file.
    n_jobs : worker processes. One for each core by default.
    random_state : seeds the folds, the search and every fit.
    ensemble : with False, the winner is the best single trial.
    pipeline : a pipeline file or mapping, for any other setting.

    Attributes
    ----------
    model_ : the winning model.
    summary_ : the estimated score and the audit's findings.
    leaderboard_ : the trials, best first.
    n_features_in_ : the number of columns in `X`.
    feature_names_in_ : their names, if all are strings.
    feature_importances_ : each one's share in how far the predictions move.
    classes_ : the class labels.

    Examples
    --------
    >>> model = AutoClassifier(time_budget=30).fit(X, y)
    >>> model.predict_proba(X_new)
    """

    _task = TaskType.MULTICLASS

    @property
    def classes_(self) -> Array:
        """The class labels, in the order of `predict_proba`'s columns."""
        return self.model_.classes_

    def predict_proba(self, X: Any) -> Array:
        """Predicts the probability of each class for each row.

        Parameters
        ----------
        X : rows with the columns that `fit` saw, as a data frame, an array or a list of dicts.

        Returns
        -------
        probabilities : an array of shape (rows, classes), in the order of `classes_`.

        Examples
        --------
        >>> model.predict_proba(X_new)[:, 1]
        """
        rows = self._checked(X)
        return self.model_.predict_proba(rows)

    def _target_column(self, target: pd.Series) -> tuple[Any, Array | None]:
        """The labels are kept as they are. The table only learns which rows have one."""
        known = target.notna().to_numpy()
        present = np.asarray(target[known].infer_objects())
        if (
            present.dtype.kind == "f"
            and type_of_target(present) == "continuous"
            and len(np.unique(present)) > min(20, len(present) / 3)
        ):
            raise InputError("Unknown label type: y is continuous, not classes. Use AutoRegressor.")
        labels = np.empty(len(target), dtype=present.dtype)
        labels[known] = present
        return np.where(known, 0.0, np.nan), labels


class AutoRegressor(RegressorMixin, _AutoEstimator):
    """A scikit-learn regressor that searches for the best model within a budget.

    Parameters
    ----------
    time_budget : seconds, or a text such as "5m". 60 s when `trials` is unset too.
    metric : a metric's name, ours or scikit-learn's; a scorer; a function of (y_true, y_pred); or
        the import path of either.
    trials : how many trials to run. With a count, a fit repeats exactly.
    search : "bayes", "random" or "grid".
    algorithms : a list of names, or a mapping from names to spaces as in a pipeline file.
    n_jobs : worker processes. One for each core by default.
    random_state : seeds the folds, the search and every fit.
    ensemble : with False, the winner is the best single trial.
    pipeline : a pipeline file or mapping, for any other setting.

    Attributes
    ----------
    model_ : the winning model.
    summary_ : the estimated score and the audit's findings.
    leaderboard_ : the trials, best first.
    n_features_in_ : the number of columns in `X`.
    feature_names_in_ : their names, if all are strings.
    feature_importances_ : each one's share in how far the predictions move.

    Examples
    --------
    >>> model = AutoRegressor(time_budget=30).fit(X, y)
    >>> model.predict(X_new)
    """

    _task = TaskType.REGRESSION

    def predict_interval(self, X: Any, interval: float = 0.9) -> Array:
        """Predicts a lower and an upper bound for each row.

        Parameters
        ----------
        X : rows with the columns that `fit` saw, as a data frame, an array or a list of dicts.
        interval : the share of new values that the bounds should hold.

        Returns
        -------
        bounds : an array of shape (rows, 2), with the lower bound first.

        Examples
        --------
        >>> lower, upper = model.predict_interval(X_new, interval=0.8).T
        """
        rows = self._checked(X)
        return self.model_.predict_interval(rows, interval)
