"""What every step provides, and what it may learn from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, class_indicators
from sweepwright.data.schema import Rows, Schema
from sweepwright.models.encoders import Encoder


@dataclass(frozen=True)
class TrainingData:
    """A fold's training rows, which are all that its preprocessing may learn from.

    Attributes
    ----------
    y : the target, or None if there is none.
    classes : the number of classes, or 0 for a numeric target.
    groups : each row's group, which inner folds keep whole.
    chosen : the indices of the columns that screening has kept, or None for all.
    time : the index of the column that the rows follow, if any.
    monotone : the columns that may only be passed on, and not be combined or coded.
    """

    schema: Schema
    rows: Rows
    y: Array | None
    classes: int = 0
    weight: Array | None = None
    groups: Array | None = None
    chosen: frozenset[int] | None = None
    time: int | None = None
    monotone: Collection[int] = ()

    def indices(self, kind: str) -> list[int]:
        """The columns of this kind that screening has kept."""
        indices = self.schema.indices(kind)
        return [index for index in indices if self.chosen is None or index in self.chosen]

    @property
    def free_numbers(self) -> list[int]:
        """The numeric columns that may be combined or coded."""
        return [index for index in self.indices("numeric") if index not in self.monotone]

    def without(self, index: int | None) -> TrainingData:
        """The same rows, with that column no longer among the chosen."""
        chosen = range(len(self.schema.columns)) if self.chosen is None else self.chosen
        return replace(self, chosen=frozenset(chosen) - {index})

    @cached_property
    def signals(self) -> Array:
        """The target as centred columns: the number, or a column for each common class."""
        if self.y is None:
            return np.empty((len(self.rows), 0))
        if self.classes > 2:
            signals = class_indicators(self.y, PREPROCESSING.most_signals)
        else:
            signals = self.y[:, None]
        return signals - np.average(signals, axis=0, weights=self.weight)

    @cached_property
    def inner_fold(self) -> Array:
        """The inner fold of each row.

        Cross-fitting encodes each row from the other inner folds, never from its own target.
        """
        owners = np.arange(len(self.rows)) if self.groups is None else self.groups
        order = np.random.default_rng(0).permutation(owners.max() + 1)
        return order[owners] % PREPROCESSING.inner_folds

    def inner_splits(self) -> Iterator[tuple[Array, Array]]:
        """For each usable inner fold, the rows outside it and the rows in it."""
        for fold in range(PREPROCESSING.inner_folds):
            held = self.inner_fold == fold
            if held.any() and not held.all():
                yield np.flatnonzero(~held), np.flatnonzero(held)


Encoded = tuple[Encoder, Array | None]
"""A fitted encoder, with its training columns if cross-fitting makes them differ."""
