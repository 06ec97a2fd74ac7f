"""Maps a space of Optuna's to the unit cube, and moves about in it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

from sweepwright.core.arrays import Array
from sweepwright.core.trial import Params

Conditions = Mapping[str, Mapping[str, Sequence[Any]]]
"""For a parameter, the values that others must have for it to be used."""
UNUSED = 0.5


class Axis:
    """One parameter, from 0 to 1. One with a `size` lies on that many equal cells."""

    def __init__(self, distribution: Any) -> None:
        self.values: list[Any] | None = None
        self.is_ordered, self._distribution = True, distribution
        if isinstance(distribution, CategoricalDistribution):
            choices = list(distribution.choices)
            self.is_ordered = all(type(value) in (int, float) for value in choices)
            self.values = sorted(choices) if self.is_ordered else choices
            self.size = len(choices)
            return
        self._step, self._log = distribution.step or 0, distribution.log
        self.size = (
            round((distribution.high - distribution.low) / self._step) + 1 if self._step else 0
        )
        ends = np.array([distribution.low - self._step / 2, distribution.high + self._step / 2])
        self._low, self._high = np.log(ends) if self._log else ends

    def position(self, value: Any) -> float:
        """Where a value lies."""
        if self.values is not None:
            return (self.values.index(value) + 0.5) / self.size
        return float(self._positions(np.array(value, float)))

    def value(self, position: float) -> Any:
        """The inverse of `position`."""
        if self.values is not None:
            return self.values[min(int(position * self.size), self.size - 1)]
        number = float(self._numbers(np.array(position)))
        return round(number) if isinstance(self._distribution, IntDistribution) else number

    def snapped(self, positions: Array) -> Array:
        """The nearest positions that stand for a value."""
        if self.values is not None:
            return (np.floor(positions * self.size).clip(0, self.size - 1) + 0.5) / self.size
        positions = positions.clip(0, 1)
        return self._positions(self._numbers(positions)) if self._step else positions

    def _positions(self, numbers: Array) -> Array:
        scaled = np.log(numbers) if self._log else numbers
        return (scaled - self._low) / (self._high - self._low)

    def _numbers(self, positions: Array) -> Array:
        scaled = self._low + positions * (self._high - self._low)
        numbers, low = np.exp(scaled) if self._log else scaled, self._distribution.low
        if self._step:
            numbers = low + np.round((numbers - low) / self._step) * self._step
        return np.clip(numbers, low, self._distribution.high)


class Cube:
    """A point is a row with a position for each parameter. One that is not used has `UNUSED`."""

    def __init__(self, space: Mapping[str, BaseDistribution], conditions: Conditions) -> None:
        self.axes = {name: Axis(distribution) for name, distribution in space.items()}
        self._conditions, self._index = conditions, {name: i for i, name in enumerate(space)}
        axes = self.axes.values()
        self._is_ordered = np.array([axis.is_ordered for axis in axes])
        self._cells = np.array([1 / axis.size if axis.size else 0.0 for axis in axes])
        widths = [1 if axis.is_ordered else axis.size for axis in axes]
        self.axis_of_input = np.repeat(np.arange(len(widths)), widths)

    def point(self, params: Params) -> Array:
        """The point of a trial's parameters."""
        return np.array(
            [axis.position(params[n]) if n in params else UNUSED for n, axis in self.axes.items()]
        )

    def params(self, point: Array) -> Params:
        """A value for every parameter."""
        return {name: axis.value(point[self._index[name]]) for name, axis in self.axes.items()}

    def snapped(self, points: Array) -> Array:
        """Equal rows for points that stand for the same trial."""
        snapped = np.column_stack(
            [axis.snapped(points[:, index]) for index, axis in enumerate(self.axes.values())]
        )
        used = {name: np.ones(len(points), bool) for name in self.axes}
        for name in self.axes:  # in order, so a parameter's parents are settled before it
            for parent, values in self._conditions.get(name, {}).items():
                if parent in self.axes:
                    allowed = [self.axes[parent].position(value) for value in values]
                    used[name] &= used[parent] & np.isin(snapped[:, self._index[parent]], allowed)
        return np.where(np.column_stack(list(used.values())), snapped, UNUSED)

    def near(self, points: Array, reach: Array, generator: np.random.Generator) -> Array:
        """Moves one or a few parameters of each point, a number by about its `reach`."""
        count, width = points.shape
        is_moved = generator.random(points.shape) < generator.random((count, 1)) ** 2
        is_moved[np.arange(count), generator.integers(width, size=count)] = True
        steps = generator.standard_normal(points.shape) * np.maximum(reach, self._cells)
        moved = np.where(self._is_ordered, points + steps, generator.random(points.shape))
        return self.snapped(np.where(is_moved, moved, points))

    def inputs(self, points: Array) -> Array:
        """What the kernel measures distances in. Any two categories are 1 apart."""
        columns = []
        for axis, positions in zip(self.axes.values(), points.T[:, :, None], strict=True):
            if axis.is_ordered:
                columns.append(positions)
            else:
                columns.append((np.floor(positions * axis.size) == np.arange(axis.size)) / 2**0.5)
        return np.hstack(columns)
