"""Translates between our spaces and Optuna's distributions."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from sweepwright.tuning.space import Choice, Dimension


def distribution_of(dimension: Dimension) -> BaseDistribution:
    """What Optuna samples a dimension from."""
    if isinstance(dimension, Choice):
        return CategoricalDistribution(_labels(dimension))
    if dimension.integer:
        return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.log)


def suggest(trial: optuna.Trial, name: str, distribution: Any) -> Any:
    """Asks a trial of Optuna's for its sample of one parameter."""
    if isinstance(distribution, CategoricalDistribution):
        return trial.suggest_categorical(name, distribution.choices)
    ask = trial.suggest_int if isinstance(distribution, IntDistribution) else trial.suggest_float
    return ask(name, distribution.low, distribution.high, log=distribution.log)


def value_of(dimension: Dimension, sampled: Any) -> Any:
    """The value that Optuna's sample stands for, with a number cut to six digits."""
    if isinstance(dimension, Choice):
        return dimension.values[_labels(dimension).index(sampled)]
    if dimension.integer:
        return sampled
    rounded = float(f"{sampled:.6g}")
    return rounded if rounded in dimension else sampled


def nearest_in(dimension: Dimension, value: Any) -> Any:
    """The sample for a value, which as a starting point may lie outside the searched space."""
    if isinstance(dimension, Choice):
        return _labels(dimension)[dimension.values.index(value) if value in dimension else 0]
    low, high = dimension.low, dimension.high
    if not isinstance(value, int | float):
        value = math.sqrt(low * high) if dimension.log else (low + high) / 2
    value = min(max(value, low), high)
    return round(value) if dimension.integer else value


@contextmanager
def quietly() -> Iterator[None]:
    """Keeps Optuna's log out of the user's, and leaves their own setting as it was."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The reported value is ignored")
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def _labels(choice: Choice) -> list[Any]:
    """Optuna takes only plain values, so a list or an object goes by its text."""
    plain = (bool, int, float, str, type(None))
    return [value if type(value) in plain else repr(value) for value in choice.values]
