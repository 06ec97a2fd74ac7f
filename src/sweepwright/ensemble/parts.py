"""Splits the validated rows once more, to cross-fit what is chosen on them."""

from collections.abc import Iterator

import numpy as np

from sweepwright.config.tuned.ensemble import SELECTION
from sweepwright.core.arrays import Array
from sweepwright.metrics.scorer import Scorer


def held_out_parts(scorer: Scorer) -> Iterator[tuple[Array, Array]]:
    """Rows to choose on, and rows to judge the choice on. Groups stay whole."""
    owners = scorer.owners(least=2)
    order = np.random.default_rng(0).permutation(owners.max() + 1)
    if scorer.groups is None and scorer.metric.loss == "log":
        order = np.argsort(np.lexsort((order, scorer.truth)))  # the same mix of classes in each
    part_of = order[owners] % SELECTION.parts
    for part in np.unique(part_of):
        held = part_of == part
        yield np.flatnonzero(held if held.all() else ~held), np.flatnonzero(held)
