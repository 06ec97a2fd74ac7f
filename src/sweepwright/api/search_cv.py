"""Our search in the place of scikit-learn's. It writes no files and logs nothing to MLflow."""

import copy
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy.stats import rankdata
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import indexable

from sweepwright.api.seeds import seed_of
from sweepwright.config.loading import validated
from sweepwright.config.pipeline import Search
from sweepwright.config.tuned.search import PACING
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError, listed
from sweepwright.core.figures import number
from sweepwright.core.trial import Trial
from sweepwright.tasks.base import Runtime
from sweepwright.tasks.custom.estimator import (
    EstimatorObjective,
    estimator_params,
    read_estimator_parameters,
)
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.executors.start import start_executor
from sweepwright.tuning.objective import JobResult, Scoring
from sweepwright.tuning.optuna_study import sampler_for
from sweepwright.tuning.parameters import Parameters
from sweepwright.tuning.study import Study

_Row = tuple[Trial, list[dict[str, float]]]


class _Collector(Callback):
    """Keeps each trial with the figures of its folds."""

    def __init__(self, raises: bool, is_verbose: bool) -> None:
        self.rows: list[_Row] = []
        self._raises, self._is_verbose = raises, is_verbose

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        params = estimator_params(trial.candidate.params)
        if trial.state == "failed" and self._raises:
            raise InputError(f"The fit with {params} failed: {trial.reason}")
        if self._is_verbose:
            print(f"Trial {trial.number}: {trial.reason or number(trial.score)} with {params}")
        self.rows.append((trial, [result.details for result in results if not result.error]))


class SweepSearchCV(BaseSearchCV):
    """Tunes any scikit-learn estimator, with the contract of `RandomizedSearchCV`.

    Each fit runs in a worker process, so one that hangs or crashes costs only its trial.

    Parameters
    ----------
    estimator : an estimator or a `Pipeline`. It gets `X` as you pass it.
    parameters : for each name of `set_params`: a list, a range such as {"low": 1e-3, "high": 10,
        "log": True}, or a distribution of SciPy's. Or a list of such mappings.
    cv, scoring, refit, error_score, return_train_score, verbose : as in `RandomizedSearchCV`. With
        several scorers, the search follows the one that `refit` names, or else the first.
    trials : how many points to try. With a count, a fit repeats exactly.
    time_budget : seconds, or a text such as "5m", for the search and the refit. 60 s when `trials`
        is unset too, and no limit in a grid.
    search : "bayes", "random" or "grid".
    sampler : a sampler of Optuna's, in place of that.
    n_jobs : worker processes. One for each core by default.
    random_state : seeds the search.

    Attributes
    ----------
    best_params_, best_score_, best_index_ : the best trial.
    best_estimator_ : its estimator, fitted on all rows.
    cv_results_ : a column for each parameter and figure, with a row for each trial.

    Examples
    --------
    >>> space = {"C": {"low": 1e-3, "high": 1e3, "log": True}}
    >>> SweepSearchCV(LogisticRegression(), space, cv=5, trials=20).fit(X, y).best_params_
    """

    def __init__(
        self,
        estimator: Any,
        parameters: Any,
        *,
        cv: Any = None,
        scoring: Any = None,
        trials: int | None = None,
        time_budget: float | str | None = None,
        search: str = "bayes",
        sampler: Any = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        n_jobs: int | None = None,
        random_state: Any = 0,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.parameters = parameters
        self.cv = cv
        self.scoring = scoring
        self.trials = trials
        self.time_budget = time_budget
        self.search = search
        self.sampler = sampler
        self.refit = refit
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.error_score = error_score
        self.return_train_score = return_train_score
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Searches, and fits the best parameters on all rows.

        Parameters
        ----------
        X, y : whatever the estimator takes.
        **params : `groups` goes to `cv`, and the rest, such as `sample_weight`, to the estimator.

        Returns
        -------
        self : the fitted search.

        Examples
        --------
        >>> search.fit(frame, y, groups=customer_ids).predict(new_rows)
        """
        budget, settings = Budget(), self._settings()
        budget.limit_to(settings)
        budget.job_seconds = math.inf  # nobody knows how long the estimator needs
        parameters = read_estimator_parameters(
            self.parameters, self.estimator, settings.method == "grid"
        )
        metric = self._learn_scorers()
        X, y, groups = indexable(X, y, params.pop("groups", None))
        with start_executor(
            settings, [EstimatorObjective.__module__], shares_cores=True
        ) as executor:
            splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
            splits = list(splitter.split(X, y, groups))
            if not splits:
                raise InputError("cv gives no folds. If it is a generator, pass a list of it.")
            options = {"scoring": self.scoring, "return_train_score": self.return_train_score}
            executor.load(
                EstimatorObjective(clone(self.estimator), X, y, splits, params, metric, options)
            )
            scoring = Scoring(metric, higher_is_better=True, steps=len(splits))
            rows = self._search(parameters, scoring, settings, Dispatcher(executor, budget))
        self.n_splits_ = len(splits)
        self.cv_results_ = _cv_results(rows, len(splits), self.error_score)
        self.multimetric_ = "mean_test_score" not in self.cv_results_
        self._keep_best(metric)
        if self.refit:
            self._refit(X, y, params)
        return self

    def _settings(self) -> Search:
        given = {
            "method": self.search,
            "trials": self.trials,
            "time": self.time_budget,
            "workers": self.n_jobs and effective_n_jobs(self.n_jobs),
            "seed": seed_of(self.random_state),
        }
        return validated(Search, given)

    def _learn_scorers(self) -> str:
        """Sets `scorer_`, and returns the name of the score that the search follows."""
        scoring, refit = self.scoring, self.refit
        if not isinstance(scoring, dict | list | tuple | set):
            self.scorer_ = check_scoring(self.estimator, scoring)
            return refit if callable(scoring) and isinstance(refit, str) else "score"
        named = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
        self.scorer_ = {name: check_scoring(self.estimator, each) for name, each in named.items()}
        if refit and not callable(refit) and refit not in named:
            raise InputError(
                f"With several scorers, set refit to one of {listed(named)}, or False."
            )
        return refit if isinstance(refit, str) else next(iter(named))

    def _search(
        self, parameters: Parameters, scoring: Scoring, settings: Search, dispatcher: Dispatcher
    ) -> list[_Row]:
        name, own_sampler = type(self.estimator).__name__, copy.deepcopy(self.sampler)
        sampler = sampler_for(name, parameters, scoring, settings, sampler=own_sampler)
        collector = _Collector(self.error_score == "raise", self.verbose > 0)
        study = Study(scoring, sampler, callbacks=[collector])

        def seconds_to_refit() -> float:
            return (
                PACING.final_fit_growth * study.best.seconds / scoring.steps if study.best else 0.0
            )

        if self.refit:
            dispatcher.budget.reserve("refit", seconds_to_refit)
        Runtime(dispatcher).optimize(study)
        if failed := study.states["failed"]:
            reasons = "".join(f"\n  {n} × {reason}" for reason, n in study.failures.most_common(5))
            warnings.warn(f"{failed} trials failed:{reasons}", FitFailedWarning, stacklevel=3)
        return sorted(collector.rows, key=lambda row: row[0].number)

    def _keep_best(self, metric: str) -> None:
        results = self.cv_results_
        if callable(self.refit):
            self.best_index_ = self.refit(results)
        else:
            self.best_index_ = int(results[f"rank_test_{metric}"].argmin())
            self.best_score_ = float(results[f"mean_test_{metric}"][self.best_index_])
        self.best_params_ = results["params"][self.best_index_]

    def _refit(self, X: Any, y: Any, params: dict[str, Any]) -> None:
        stopwatch = Timer()
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        best.fit(*([X] if y is None else [X, y]), **params)
        self.best_estimator_, self.refit_time_ = best, stopwatch.elapsed
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.trials is None
        return tags


def _cv_results(rows: list[_Row], splits: int, error_score: Any) -> dict[str, Any]:
    points = [estimator_params(trial.candidate.params) for trial, _ in rows]
    results: dict[str, Any] = {"params": points}
    for name in dict.fromkeys(name for point in points for name in point):
        values = np.fromiter((point.get(name) for point in points), object)
        mask = [name not in point for point in points]
        results[f"param_{name}"] = np.ma.masked_array(values, mask)
    for figure in next(folds[0] for trial, folds in rows if trial.state == "complete"):
        is_time = figure.endswith("_time") and not figure.startswith(("test_", "train_"))
        lost = 0.0 if is_time else np.nan if error_score == "raise" else error_score
        table = np.full((len(rows), splits), lost, float)
        for index, (trial, folds) in enumerate(rows):
            if trial.state == "complete":
                table[index] = [fold[figure] for fold in folds]
        if not is_time:
            results |= {f"split{index}_{figure}": column for index, column in enumerate(table.T)}
        means = table.mean(axis=1)
        results |= {f"mean_{figure}": means, f"std_{figure}": table.std(axis=1)}
        if figure.startswith("test_"):
            results[f"rank_{figure}"] = rankdata(np.where(np.isnan(means), np.inf, -means), "min")
    return results
