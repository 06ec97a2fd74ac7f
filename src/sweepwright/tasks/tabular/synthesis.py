"""Makes up a few rows that are distributed like the training data, for explanations."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from sweepwright.config.tuned.explaining import EXPLAINING
from sweepwright.core.arrays import Array
from sweepwright.data.schema import Rows, Schema
from sweepwright.data.term_counts import TermCounts
from sweepwright.data.text import UNKNOWN, TextColumn
from sweepwright.models.background import Background
from sweepwright.tasks.tabular.importance import importances
from sweepwright.tasks.tabular.model import TabularModel

M = TypeVar("M", bound=TabularModel)
LEVELS, WAVES, MOST_WORDS = 16, 256, 200


def with_explanations(model: M, rows: Rows) -> M:
    """The model with its importances and its background, from a sample of training `rows`."""
    cost = model.ensemble.cost()
    shares = importances(model.schema, rows, model.outputs, cost)
    background = _background(model.schema, rows, shares, cost)
    return replace(model, importances=shares, background=background)


def _background(schema: Schema, rows: Rows, shares: Array, cost: float) -> Background:
    """A prediction's `cost`, in microseconds, sets its size."""
    generator, width = np.random.default_rng(0), len(schema.inputs)
    least, most = EXPLAINING.narrow_orders if width <= EXPLAINING.narrow else EXPLAINING.orders
    count = int(np.clip(EXPLAINING.row_microseconds / (2 * width * cost), least, most))
    values = np.empty((min(count, EXPLAINING.most_rows), 0))
    if schema.columns:
        values = _representatives(schema, rows.values, shares, len(values), generator)
    texts = {
        text.name: _made_up_texts(text, counts, len(values), generator)
        for text, counts in zip(schema.texts, rows.texts, strict=True)
    }
    return Background(values, texts, _orders(count, width, generator))


def _orders(count: int, width: int, generator: np.random.Generator) -> Array:
    """Turns of random orders, so that each column comes early as often as late."""
    turns = np.linspace(0, width, min(width, count), endpoint=False).astype(int)
    orders: list[Array] = []
    while len(orders) < count:
        order = generator.permutation(width)
        orders += [np.roll(order, turn) for turn in turns]
    return generator.permutation(orders[:count]).astype(np.int16)


def _representatives(
    schema: Schema, values: Array, shares: Array, count: int, generator: np.random.Generator
) -> Array:
    """Rows whose cells each come from another of some alike rows, chosen to match all of them."""
    width = values.shape[1]
    leading = np.argsort(-shares[:width], kind="stable")[: EXPLAINING.matched_columns]
    weights = np.sqrt(shares[leading] + 0.01 / width)
    is_category = np.isin(leading, schema.indices("categorical"))
    real = _coordinates(values[:, leading], values[:, leading], is_category, weights)
    seeds = generator.integers(len(values), size=EXPLAINING.candidates)
    distances = (real * real).sum(axis=1) - 2 * real[seeds] @ real.T
    alike = min(EXPLAINING.neighbours, len(values))
    nearest = generator.permuted(distances.argpartition(alike - 1)[:, :alike], axis=1)
    made_up = np.take_along_axis(values, nearest[:, np.arange(width) % alike], axis=0)
    candidates = _coordinates(made_up[:, leading], values[:, leading], is_category, weights)

    # Waves across all coordinates make the columns' joint distribution count too.
    angles = generator.normal(0, 1 / (np.sqrt(real.var(axis=0).sum()) or 1), (real.shape[1], WAVES))
    phases = generator.uniform(0, 2 * np.pi, WAVES)

    def with_waves(points: Array) -> Array:
        waves = np.cos(points @ angles.astype(np.float32) + phases.astype(np.float32))
        return np.hstack([points, waves * EXPLAINING.joint_weight / np.sqrt(WAVES)])

    return made_up[_herded(with_waves(candidates) - with_waves(real).mean(axis=0), count)]


def _coordinates(values: Array, reference: Array, is_category: Array, weights: Array) -> Array:
    """For each column: whether it is each common level, or missing or above each quantile."""
    parts = []
    for cells, known, has_levels, weight in zip(
        values.T, reference.T, is_category, weights, strict=True
    ):
        if has_levels:
            part = (cells[:, None] == np.arange(LEVELS)) * 0.5
        else:
            present = np.nan_to_num(known, nan=np.nan_to_num(np.fmin.reduce(known)))
            edges = np.quantile(present, np.linspace(0, 1, LEVELS + 1)[1:-1], method="lower")
            # A few large values weigh on a mean, and no quantile shows them.
            sizes = np.nan_to_num(cells - present.mean()) / (present.std() or 1)
            above = (cells[:, None] > edges) / np.sqrt(LEVELS)
            part = np.column_stack([above, np.isnan(cells) * 0.5, sizes * 0.15])
        parts.append(part * weight)
    return np.hstack(parts).astype(np.float32)


def _herded(offsets: Array, count: int) -> Array:
    """So many of the candidates, whose `offsets` from the real rows' mean add up to little."""
    products = offsets @ offsets.T
    pull, chosen = np.zeros(len(offsets)), np.full(count, -1)
    for place in list(range(count)) * 3:  # later rounds mend the early choices
        if chosen[place] >= 0:
            pull -= products[chosen[place]]
        chosen[place] = (2 * pull + products.diagonal()).argmin()
        pull += products[chosen[place]]
    return chosen


def _made_up_texts(
    text: TextColumn, counts: TermCounts, count: int, generator: np.random.Generator
) -> list[str]:
    """Known words at random, as often as they occur, in texts of the usual lengths."""
    words = counts.by_row()[:, UNKNOWN + 1 : text.words]
    frequencies = words.sum(axis=0).astype(float)
    if not frequencies.any():
        return [""] * count
    spellings = {term - UNKNOWN - 1: word for word, term in text.lookup.items()}
    lengths = generator.choice(words.sum(axis=1), count).astype(int).clip(max=MOST_WORDS)
    shares = frequencies / frequencies.sum()
    drawn = (generator.choice(len(shares), length, p=shares) for length in lengths)
    return [" ".join(spellings[term] for term in terms) for terms in drawn]
