"""Search spaces as plain data, shared by random, grid and Bayesian search."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sweepwright.core.errors import listed

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Choice:
    """A dimension with a fixed set of values."""

    values: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    @property
    def size(self) -> float:
        """How many values there are."""
        return len(self.values)

    def grid(self) -> list[Any]:
        """Returns every value."""
        return list(self.values)

    def every_value(self) -> Iterable[Any]:
        """The same as its grid."""
        return self.values

    def draw(self, generator: np.random.Generator) -> Any:
        """A random value."""
        return self.values[generator.integers(len(self.values))]

    @property
    def middle(self) -> Any:
        """The median of numbers, and the first of anything else."""
        is_numeric = all(type(value) in (int, float) for value in self.values)
        return statistics.median_low(self.values) if is_numeric else self.values[0]

    def __str__(self) -> str:
        return f"one of {listed(self.values, 8)}"


@dataclass(frozen=True)
class Range:
    """A numeric dimension from `low` to `high`, both included."""

    low: float
    high: float
    log: bool = False
    integer: bool = False
    points: int | None = None

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return False
        return self.low <= value <= self.high and (not self.integer or value == int(value))

    @property
    def size(self) -> float:
        """How many values there are."""
        return self.high - self.low + 1 if self.integer or self.low == self.high else math.inf

    @property
    def middle(self) -> float:
        """The value halfway along its scale."""
        return self.at(0.5)

    def every_value(self) -> Iterable[Any]:
        """Each whole number. Of any other range, which has too many, only the lowest."""
        return range(int(self.low), int(self.high) + 1) if self.integer else [self.low]

    def grid(self) -> list[Any]:
        """Returns `points` values (3 by default), evenly spaced on its scale, less duplicates."""
        count = self.points or 3
        return list(dict.fromkeys(self.at(index / max(1, count - 1)) for index in range(count)))

    def at(self, share: float) -> float:
        """The value that far along its scale, from 0 to 1."""
        if self.log:
            value = self.low * (self.high / self.low) ** share
        else:
            value = self.low + (self.high - self.low) * share
        return round(value) if self.integer else float(f"{value:.12g}")

    def draw(self, generator: np.random.Generator) -> float:
        """A random value."""
        return self.at(generator.random())

    def __str__(self) -> str:
        kind = "a whole number" if self.integer else "a number"
        if self.high == math.inf:
            return f"{kind} of at least {self.low:g}"
        return f"{kind} from {self.low:g} to {self.high:g}"


Dimension = Choice | Range
Space = dict[str, Dimension]


def size_of(space: Space) -> float:
    """How many different points there are."""
    return math.prod(dimension.size for dimension in space.values())


def choice(*values: Any) -> Choice:
    """Returns a `Choice` among the arguments."""
    return Choice(values)


@dataclass(frozen=True)
class Hyperparameter:
    """A hyperparameter: its default, the values that it accepts, and its built-in search."""

    default: Any
    accepts: Range | None = None
    search: Dimension | None = None
    words: tuple[Any, ...] = ()
    is_text: bool = False

    def allows(self, value: Any) -> bool:
        """Whether `value` is one of `words`, or lies in the accepted range, or may be any text."""
        if self.is_text:
            return isinstance(value, str)
        return value in self.words or (self.accepts is not None and value in self.accepts)

    def __str__(self) -> str:
        if self.is_text:
            return "a text"
        return " or ".join(
            str(option) for option in (self.accepts, *self.words) if option is not None
        )


def one_of(*words: Any, searched: bool = True) -> Hyperparameter:
    """A setting among `words`, of which the first is the default."""
    return Hyperparameter(words[0], search=Choice(words) if searched else None, words=words)


COUNT = Range(1, math.inf, integer=True)
POSITIVE = Range(1e-12, math.inf)
NOT_NEGATIVE = Range(0, math.inf)
SHARE = Range(0.001, 1)
