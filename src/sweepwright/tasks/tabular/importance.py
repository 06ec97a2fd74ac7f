"""How far each raw column moves a model's predictions."""

from collections.abc import Callable
from itertools import batched

import numpy as np

from sweepwright.config.tuned.explaining import EXPLAINING
from sweepwright.core.arrays import ROUNDING, Array, sample_rows
from sweepwright.data.schema import Rows, Schema

BLOCK_CELLS = 1_000_000


def importances(schema: Schema, rows: Rows, predict: Callable[[Rows], Array], cost: float) -> Array:
    """Each input's share of the mean change in the outputs when it is taken from another row.

    `cost` is the counted microseconds of one prediction, which sizes the sample of `rows`.
    """
    rows = rows.take(sample_rows(len(rows), EXPLAINING.most_importance_rows))
    groups = _groups(schema, rows, predict)
    affordable = int(EXPLAINING.importance_microseconds / (cost * len(groups)))
    generator = np.random.default_rng(0)
    own = generator.permutation(len(rows))[: max(affordable, EXPLAINING.least_importance_rows)]
    outputs, changes = predict(rows.take(own)), np.zeros(len(schema.inputs))
    # A call to an ensemble costs as much as dozens of rows, so groups share one.
    at_once = max(1, BLOCK_CELLS // (len(own) * (len(changes) + outputs.shape[1])))
    for block in batched(groups, at_once, strict=False):
        sources = np.vstack([_swapped(own, group, len(changes)) for group in block])
        moved = predict(schema.mixed(rows, sources)).reshape(len(block), *outputs.shape) - outputs
        for group, change in zip(block, np.abs(moved).mean(axis=(1, 2)), strict=True):
            changes[group] = change / len(group)
    changes[changes < ROUNDING * np.abs(outputs).max()] = 0
    return changes / (changes.sum() or 1)


def _swapped(own: Array, group: Array, width: int) -> Array:
    """For each cell of the `own` rows, the row that it comes from: another one within `group`."""
    sources = np.tile(own[:, None], width)
    sources[:, group] = np.roll(own, 1)[:, None]
    return sources


def _groups(schema: Schema, rows: Rows, predict: Callable[[Rows], Array]) -> list[Array]:
    """Each input alone. In a wide table, the numbers that go least with the outputs share a few."""
    count, alone = len(schema.inputs), EXPLAINING.columns_alone
    if count <= alone + EXPLAINING.shared_groups:
        return list(np.arange(count)[:, None])
    outputs = predict(rows)
    filled, strengths = np.nan_to_num(rows.values), np.full(count, np.inf)
    covariances = (outputs - outputs.mean(axis=0)).T @ (filled - filled.mean(axis=0))
    numbers = schema.indices("numeric")
    strengths[numbers] = (np.abs(covariances).max(axis=0) / (filled.std(axis=0) + 1e-300))[numbers]
    order = np.argsort(-strengths, kind="stable")
    return [*order[:alone, None], *np.array_split(order[alone:], EXPLAINING.shared_groups)]
