"""A user's parameters: ranges and choices, with their conditions and a point to start from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from sweepwright.core.errors import InputError
from sweepwright.core.trial import Params
from sweepwright.tuning.space import Dimension, Space

MOST_GRID_POINTS = 100_000


@dataclass(frozen=True)
class Parameters:
    """A search space. A parameter comes after those that its condition names.

    Attributes
    ----------
    dimensions : each parameter's range or choices. A fixed one has a single choice.
    conditions : for a parameter, the values that others must have for it to be used.
    start : the values that the user wants tried first.
    """

    dimensions: Space
    conditions: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    start: Params = field(default_factory=dict)

    @property
    def searched(self) -> Space:
        """The dimensions that have more than one value."""
        return {name: each for name, each in self.dimensions.items() if each.size > 1}

    def is_used(self, name: str, earlier: Params) -> bool:
        """Whether its condition holds, given the values of the parameters before it."""
        conditions = self.conditions.get(name, {}).items()
        return all(parent in earlier and earlier[parent] in values for parent, values in conditions)

    def point(self, value_for: Callable[[str], Any]) -> Params:
        """Asks for the value of each parameter that is used."""
        point: Params = {}
        for name in self.dimensions:
            if self.is_used(name, point):
                point[name] = value_for(name)
        return point

    def first_point(self) -> Params | None:
        """The `start`, if there is one, with the other parameters at their middle."""
        if not self.start:
            return None
        wanted = dict(self.start)
        for name in reversed(self.dimensions):  # a start must not be lost to its own condition
            for parent, values in self.conditions.get(name, {}).items() if name in wanted else ():
                wanted.setdefault(parent, values[0])
        return self.point(lambda name: wanted.get(name, self.dimensions[name].middle))

    def points(self, values_of: Callable[[Dimension], Iterable[Any]]) -> Iterator[Params]:
        """Every combination of those values, each once."""
        names = list(self.dimensions)

        def completed(point: Params, index: int) -> Iterator[Params]:
            if index == len(names):
                yield point
            elif not self.is_used(name := names[index], point):
                yield from completed(point, index + 1)
            else:
                for value in values_of(self.dimensions[name]):
                    yield from completed(point | {name: value}, index + 1)

        return completed({}, 0)

    def grid(self) -> list[Params]:
        """The points of a grid search, after the start."""
        points = list(islice(self.points(lambda each: each.grid()), MOST_GRID_POINTS + 1))
        refuse_large_grid(len(points))
        first = self.first_point()
        return points if first is None else [first, *(point for point in points if point != first)]


def refuse_large_grid(points: float) -> None:
    """Raises `InputError` above the limit."""
    if points > MOST_GRID_POINTS:
        raise InputError(
            f"The grid has more points than the limit of {MOST_GRID_POINTS:,}. "
            "List fewer values, or use --search bayes."
        )
