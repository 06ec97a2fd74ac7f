"""Makes up a few rows that are distributed like the training data, for explanations."""

from dataclasses import replace

import numpy as np

from sweepwright.config.tuned.explaining import EXPLAINING
from sweepwright.core.arrays import Array
from sweepwright.data.schema import Rows, Schema
from sweepwright.data.term_counts import TermCounts
from sweepwright.data.text import UNKNOWN, TextColumn
from sweepwright.models.background import Background
from sweepwright.tasks.tabular.importance import importances
from sweepwright.tasks.tabular.model import TabularModel

LEVELS, WAVES, MOST_WORDS = 16, 256, 200


def with_explanations[M: TabularModel](model: M, rows: Rows) -> M:
    """The model with its importances and its background, from a sample of training `rows`."""
    schema, cost, generator = model.schema, model.ensemble.cost(), np.random.default_rng(0)
    shares, width = importances(schema, rows, model.outputs, cost), len(schema.inputs)
    count = int(np.clip(EXPLAINING.row_microseconds / (width * cost), *EXPLAINING.orders))
    if width <= EXPLAINING.narrow:
        count = min(EXPLAINING.narrow_steps // width, EXPLAINING.most_narrow_orders)
    space = _Space(schema, rows.values, shares)
    values = space.made_up(max(EXPLAINING.candidates, 2 * count), generator)
    texts = {
        text.name: _made_up_texts(text, counts, len(values), generator)
        for text, counts in zip(schema.texts, rows.texts, strict=True)
    }
    outputs = model.outputs(schema.with_texts(values, texts))
    chosen = _herded(np.hstack([space.offsets(values, generator), _offsets_of(outputs)]), count)
    texts = {name: cells[chosen] for name, cells in texts.items()}
    background = Background(values[chosen], texts, _orders(count, width, generator))
    return replace(model, importances=shares, background=background)


class _Space:
    """Coordinates in which rows are near if they are alike in the columns that matter."""

    def __init__(self, schema: Schema, values: Array, shares: Array) -> None:
        self._values, width = values, values.shape[1]
        self._leading = np.argsort(-shares[:width], kind="stable")[: EXPLAINING.matched_columns]
        self._weights = np.sqrt(shares + 0.01 / len(shares))
        self._categories = set(schema.indices("categorical"))
        self._real = self._coordinates(values)

    def made_up(self, count: int, generator: np.random.Generator) -> Array:
        """Rows whose cells each come from another of some alike real rows."""
        real, alike = self._real, min(EXPLAINING.neighbours, len(self._real))
        seeds = np.resize(generator.permutation(len(real)), count)
        distances = (real * real).sum(axis=1) - 2 * real[seeds] @ real.T
        nearest = generator.permuted(distances.argpartition(alike - 1)[:, :alike], axis=1)
        sources = nearest[:, np.arange(self._values.shape[1]) % alike]
        return np.take_along_axis(self._values, sources, axis=0)

    def offsets(self, values: Array, generator: np.random.Generator) -> Array:
        """From the real rows' mean: in each coordinate, and in waves across all of them."""
        spread = np.sqrt(self._real.var(axis=0).sum()) or 1
        angles = generator.normal(0, 1 / spread, (self._real.shape[1], WAVES)).astype(np.float32)
        phases = generator.uniform(0, 2 * np.pi, WAVES).astype(np.float32)

        def with_waves(points: Array) -> Array:
            waves = np.cos(points @ angles + phases) * (EXPLAINING.joint_weight / WAVES**0.5)
            return np.hstack([points, waves])

        return with_waves(self._coordinates(values)) - with_waves(self._real).mean(axis=0)

    def _coordinates(self, values: Array) -> Array:
        parts = [np.zeros((len(values), 1))]
        for index in self._leading:
            if index in self._categories:
                part = (values[:, [index]] == np.arange(LEVELS)) * 0.5
            else:
                part = _positions(values[:, index], self._values[:, index])
            parts.append(part * self._weights[index])
        return np.hstack(parts).astype(np.float32)


def _positions(cells: Array, known: Array) -> Array:
    """For each number: whether it is above each quantile of the `known`, or missing; its size."""
    present = np.nan_to_num(known, nan=np.nan_to_num(np.fmin.reduce(known)))
    edges = np.quantile(present, np.linspace(0, 1, LEVELS + 1)[1:-1], method="lower")
    # A few large values weigh on a mean, and no quantile shows them.
    sizes = np.nan_to_num(cells - present.mean()) / (present.std() or 1)
    above = (cells[:, None] > edges) / np.sqrt(LEVELS)
    return np.column_stack([above, np.isnan(cells) * 0.5, sizes * EXPLAINING.size_weight])


def _offsets_of(outputs: Array) -> Array:
    """So that the background's predictions are spread as all are."""
    likeliest = np.argsort(-outputs.mean(axis=0))[:LEVELS]
    parts = np.hstack([_positions(column, column) for column in outputs.T[likeliest]])
    weight = EXPLAINING.output_weight / np.sqrt(len(likeliest))
    return ((parts - parts.mean(axis=0)) * weight).astype(np.float32)


def _orders(count: int, width: int, generator: np.random.Generator) -> Array:
    """Turns of random orders, so that each column comes early as often as late."""
    turns = np.linspace(0, width, min(width, count), endpoint=False).astype(int)
    orders: list[Array] = []
    while len(orders) < count:
        order = generator.permutation(width)
        orders += [np.roll(order, turn) for turn in turns]
    return generator.permutation(orders[:count]).astype(np.int16)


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
) -> Array:
    """Known words at random, as often as they occur, in texts of the usual lengths."""
    words = counts.by_row()[:, UNKNOWN + 1 : text.words]
    frequencies = words.sum(axis=0).astype(float)
    if not frequencies.any():
        return np.full(count, "", object)
    spellings = {term - UNKNOWN - 1: word for word, term in text.lookup.items()}
    lengths = generator.choice(words.sum(axis=1), count).astype(int).clip(max=MOST_WORDS)
    terms = generator.choice(len(frequencies), lengths.sum(), p=frequencies / frequencies.sum())
    by_text = np.split(terms, lengths.cumsum()[:-1])
    return np.array([" ".join(spellings[term] for term in part) for part in by_text], object)
