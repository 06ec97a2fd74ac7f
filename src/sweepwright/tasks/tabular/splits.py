"""Folds that suit the data: stratified, by group, or forward in time."""

from dataclasses import dataclass

import numpy as np

from sweepwright.config.tuned.training import DRIFT
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError


@dataclass(frozen=True)
class Split:
    """One fold of a table.

    Attributes
    ----------
    valid : the indices of the rows to validate on.
    before : in a forward fold, the earlier rows to train on. With None, all other rows are used.
    """

    valid: Array
    before: Array | None = None

    def train(self, rows: int) -> Array:
        """The indices of the rows to train on, in a table of that many `rows`."""
        if self.before is not None:
            return self.before
        chosen = np.ones(rows, dtype=bool)
        chosen[self.valid] = False
        return np.flatnonzero(chosen)


def shuffled_splits(
    y: Array, has_classes: bool, groups: Array | None, folds: int, seed: int
) -> list[Split]:
    """Shuffled folds, stratified by class, that keep each group whole.

    Rows, or groups, are dealt in turn after sorting by class, so any class size will do.
    """
    generator = np.random.default_rng(seed)
    owners = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(owners)
    if len(sizes) < 2:
        raise InputError(
            "All rows are in one group, so none can be held out. Change validation.group."
        )
    folds = min(folds, len(sizes))
    order = generator.permutation(len(sizes))
    if has_classes:
        classes = np.zeros(len(sizes))
        classes[owners] = y
        order = order[np.lexsort((-sizes[order], classes[order]))]
    fold_of = np.empty(len(sizes), dtype=int)
    fold_of[order] = np.arange(len(sizes)) % folds
    if groups is not None and len(sizes) <= 2000:
        # Few groups of unequal sizes: the largest first, each to the fold that is smallest so far.
        loads = np.zeros((folds, int(y.max()) + 1 if has_classes else 1))
        for group in order[np.argsort(-sizes[order], kind="stable")]:
            kind = int(classes[group]) if has_classes else 0
            fold_of[group] = np.argmin(loads[:, kind] + loads.sum(axis=1))
            loads[fold_of[group], kind] += sizes[group]
    return [Split(np.flatnonzero(fold_of[owners] == fold)) for fold in range(folds)]


def forward_splits(times: Array, folds: int) -> list[Split]:
    """Blocks of the later half, latest first, each validated on a model of all earlier rows."""
    starts = np.unique(np.nanquantile(times, np.linspace(0.5, 1, folds + 1)[:-1], method="higher"))
    starts = starts[starts > np.nanmin(times)]
    if not len(starts):
        raise InputError(
            "Nearly all rows have the same time, so none are later. Change validation.time."
        )
    splits = []
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        valid = np.flatnonzero((times >= start) & (times < end))
        splits.append(Split(valid, before=np.flatnonzero(times < start)))
    return splits[::-1]


def time_blocks(times: Array) -> Array | None:
    """A number for each row's stretch of time, or None if there are too few different times."""
    edges = np.nanquantile(times, np.linspace(0, 1, DRIFT.blocks + 1)[1:-1])
    found, blocks = np.unique(edges.searchsorted(times), return_inverse=True)
    return blocks if len(found) >= DRIFT.least_blocks else None
