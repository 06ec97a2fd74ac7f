"""Translates between our spaces and Optuna's distributions."""

import math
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
    if isinstance(dimension, Choice):  # by position, since a value may be a list
        return CategoricalDistribution(range(len(dimension.values)))
    if dimension.integer:
        return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.log)


def value_of(dimension: Dimension, sampled: Any) -> Any:
    """The value that Optuna's sample stands for, with a number cut to six digits."""
    if isinstance(dimension, Choice):
        return dimension.values[sampled]
    if dimension.integer:
        return sampled
    rounded = float(f"{sampled:.6g}")
    return rounded if rounded in dimension else sampled


def nearest_in(dimension: Dimension, value: Any) -> Any:
    """The sample for a value, which as a starting point may lie outside the searched space."""
    if isinstance(dimension, Choice):
        return dimension.values.index(value) if value in dimension else 0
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
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
