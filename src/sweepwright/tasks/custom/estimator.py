"""Scores a scikit-learn estimator on the user's own data and folds, and reads its parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV

from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError, TrialError, listed, unknown
from sweepwright.core.trial import Params
from sweepwright.tuning.notation import read_parameters
from sweepwright.tuning.objective import Job, JobResult
from sweepwright.tuning.parameters import Parameters

QUANTILES = 100
# Chooses among a list of mappings. No estimator has a parameter of this name.
BRANCH = "(mapping)"


@dataclass
class EstimatorObjective:
    """A step is one fold. Its output is the score that counts, and its details have all figures.

    Attributes
    ----------
    metric : the name of that score in `cv_results_`.
    options : `scoring` and `return_train_score`, as scikit-learn's searches take them.
    """

    estimator: Any
    x: Any
    y: Any
    splits: list[tuple[Array, Array]]
    fit_params: dict[str, Any]
    metric: str
    options: dict[str, Any]

    def run(self, job: Job, timer: Timer) -> JobResult:
        """A search of one point on one fold, so that the data is split as scikit-learn does it."""
        point = {name: [value] for name, value in estimator_params(job.candidate.params).items()}
        fold = [self.splits[job.step]]
        search = GridSearchCV(
            self.estimator, point, cv=fold, refit=False, error_score="raise", **self.options
        )
        results = search.fit(self.x, self.y, **self.fit_params).cv_results_
        figures = {
            key.removeprefix("mean_"): float(values[0])
            for key, values in results.items()
            if key.startswith("mean_")
        }
        if (score := figures.get(f"test_{self.metric}")) is None:
            names = [key.removeprefix("test_") for key in figures if key.startswith("test_")]
            raise TrialError(f"scoring gives {listed(names)}. Set refit to the one that counts")
        return JobResult(score, details=figures)


def estimator_params(point: Params) -> Params:
    """A point of the space as `set_params` takes it."""
    return {name.partition("#")[0]: value for name, value in point.items() if name != BRANCH}


def read_estimator_parameters(given: Any, estimator: Any, is_grid: bool) -> Parameters:
    """Takes our notation, and also distributions and a list of mappings, as scikit-learn does."""
    if isinstance(given, Mapping):
        entries = _entries(given, estimator, is_grid)
    elif isinstance(given, Sequence) and given and all(isinstance(m, Mapping) for m in given):
        entries = {BRANCH: {"values": list(range(len(given)))}}
        for index, mapping in enumerate(given):
            for name, entry in _entries(mapping, estimator, is_grid).items():
                when = {
                    f"{parent}#{index}": value for parent, value in entry.get("when", {}).items()
                }
                entries[f"{name}#{index}"] = entry | {"when": {BRANCH: index} | when}
    else:
        raise InputError("parameters must map names to lists, ranges or distributions.")
    return read_parameters(entries, is_grid)


def _entries(given: Mapping[str, Any], estimator: Any, is_grid: bool) -> dict[str, dict[str, Any]]:
    known = estimator.get_params()
    for name in given:
        # A step that is itself searched brings parameters of its own.
        is_below_searched = any(name.startswith(f"{other}__") for other in given)
        if name not in known and not is_below_searched:
            raise unknown(f"parameter of {type(estimator).__name__}", name, known)
    return {name: _entry(name, value, is_grid) for name, value in given.items()}


def _entry(name: str, value: Any, is_grid: bool) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "rvs"):
        return _distribution_entry(name, value, is_grid)
    if isinstance(value, np.ndarray):
        return {"values": value.tolist()}
    return {"values": list(value) if isinstance(value, tuple | range) else value}


def _distribution_entry(name: str, distribution: Any, is_grid: bool) -> dict[str, Any]:
    """An even distribution is a range. Any other is a list of its quantiles."""
    if is_grid or not hasattr(distribution, "ppf"):
        raise InputError(f"parameters.{name} cannot be searched this way. List its values.")
    family = getattr(distribution, "dist", distribution)
    low, high = map(float, distribution.support())
    is_log = family.name in ("loguniform", "reciprocal")
    if is_log or family.name in ("uniform", "randint"):
        return {"low": low, "high": high, "log": is_log, "integer": family.name == "randint"}
    quantiles = distribution.ppf((np.arange(QUANTILES) + 0.5) / QUANTILES)
    return {"values": quantiles.astype(int if hasattr(family, "pmf") else float).tolist()}
