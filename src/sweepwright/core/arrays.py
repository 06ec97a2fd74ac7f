"""Array helpers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

# Keeps the logarithm of a probability finite.
LEAST_PROBABILITY = 1e-7
# A matrix product may round equal rows differently, by far less than this share.
ROUNDING = 1e-12


def softmax(scores: Array) -> Array:
    """Each row of scores as probabilities."""
    shifted = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shifted / shifted.sum(axis=1, keepdims=True)


def sample_rows(count: int, most: int, seed: int = 0) -> Array:
    """The sorted indices of a random sample of at most `most` of `count` rows."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))


def thinned[Sliced: Any](array: Sliced, most: int) -> Sliced:
    """An evenly spaced view of at most `most` rows, for statistics that need no more."""
    return array[:: max(1, -(-len(array) // most))]


def take(array: Array | None, rows: Array | slice) -> Array | None:
    """These rows of an optional array, or None if there is none."""
    return None if array is None else array[rows]


def at_least(values: Array, least: float | None) -> Array:
    """The values, raised to `least` if there is such a floor."""
    return values if least is None else np.maximum(values, least)


def is_sorted(values: Array) -> bool:
    """Whether nearly all steps from one value to the next go the same way."""
    steps = np.diff(values[~np.isnan(values)])
    steps = steps[steps != 0]
    return len(steps) >= 10 and float(max((steps > 0).mean(), (steps < 0).mean())) >= 0.95


def class_indicators(y: Array, most: int) -> Array:
    """A true-or-false column for each of the `most` commonest classes."""
    commonest = np.argsort(-np.bincount(y), kind="stable")
    return y[:, None] == commonest[:most]


def in_turn[Item](items: Iterable[Item], kind: Callable[[Item], str]) -> Iterator[Item]:
    """The first item of each kind, then the second of each, and so on."""
    by_kind = defaultdict[str, list[Item]](list)
    for item in items:
        by_kind[kind(item)].append(item)
    return (item for turn in zip_longest(*by_kind.values()) for item in turn if item is not None)
