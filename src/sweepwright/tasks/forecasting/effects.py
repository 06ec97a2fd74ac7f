"""What the columns that are known in advance do to each series."""

import numpy as np

from sweepwright.core.arrays import Array, thinned
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.ridge import shrunk
from sweepwright.tasks.forecasting.seasons import Seasons
from sweepwright.tasks.forecasting.tables import blocks, by_cycle, mean_of, trailing_means

MOST_LEVELS = 20
# Terms times cells of the panel, which bounds the time of a fit.
MOST_WORK, LEAST_TERMS = 40_000_000, 8


@storable("forecasting.effects")
class Effects:
    """A regression for each series, on how far the known columns are from its `usual` values.

    Attributes
    ----------
    is_ratio, spreads : for each column, whether that distance is a ratio, and its unit.
    layers, knots, is_level : each term's column, and its category or the point where it bends.
    coefficients : by series and term.
    """

    usual: Array
    is_ratio: Array
    spreads: Array
    layers: Array
    knots: Array
    is_level: Array
    coefficients: Array

    def distances(self, series: Array, known: Array) -> Array:
        """From the usual values of each row's series."""
        usual = self.usual[series]
        ratios = np.maximum(known, 1e-3 * usual) / np.where(self.is_ratio, usual, 1)
        return np.log(ratios, out=known - usual, where=self.is_ratio)

    def terms(self, series: Array, known: Array) -> Array:
        """The regression's columns, which are zero for usual numbers."""
        distances = (self.distances(series, known) / self.spreads).clip(-8, 8)[..., self.layers]
        bent = np.maximum(distances, self.knots) - self.knots.clip(0)
        return np.where(self.is_level, known[..., self.layers] == self.knots, bent)

    def of(self, series: Array, known: Array) -> Array:
        """The effect on each row."""
        return np.einsum("...d,...d->...", self.terms(series, known), self.coefficients[series])

    def in_history(self, panel: Panel) -> Array:
        """The effect at each of the panel's series and times."""
        count, length = panel.values.shape
        series = np.arange(count)[:, None]
        parts = blocks(count, length * len(self.layers))
        return np.vstack([self.of(series[part], panel.known[part, :length]) for part in parts])


def fit_effects(panel: Panel, values: Array, seasons: Seasons) -> Effects:
    """From how `values` move with the known columns, once level and season are out of both.

    Each series' coefficients are drawn towards those of all series together.
    """
    effects = _unfitted(panel)
    count, length = values.shape
    width = len(effects.layers)
    products = np.empty((count, width + 1, width + 1))
    for part in blocks(count, length * (width + 1)):
        terms = effects.terms(np.arange(count)[part, None], panel.known[part, :length])
        columns = np.concatenate([terms, values[part, :, None]], axis=2)
        columns[np.isnan(values[part])] = np.nan
        moves = np.nan_to_num(_local_moves(columns, seasons))
        products[part] = moves.transpose(0, 2, 1) @ moves
    grams, moments, squares = products[:, :-1, :-1], products[:, :-1, -1], products[:, -1, -1]
    points = np.maximum((~np.isnan(values)).sum(axis=1), 1)
    widths = np.where(np.isinf(effects.knots), 1.0, 0.3)
    pooled = np.zeros(width)
    for _ in range(2):  # the noise is known only once the effects are
        noise = (squares - 2 * moments @ pooled + grams @ pooled @ pooled) / points
        weights = 1 / (noise + 0.25 * np.median(noise) + 0.01 * noise.mean() + 1e-18)
        gram = np.tensordot(weights, grams, 1)
        ridge = np.diag(widths**-2 + 1e-8 * np.diag(gram))
        pooled = shrunk(gram, weights @ moments, 0 * pooled, ridge)
    grams, moments = grams * weights[:, None, None], moments * weights[:, None]
    precisions = (0.04 + 0.3 * np.abs(pooled)) ** -2 + 1e-8 * grams.diagonal(0, 1, 2).max(axis=0)
    effects.coefficients = shrunk(grams, moments, pooled, np.diag(precisions))
    return effects


def _unfitted(panel: Panel) -> Effects:
    """With the terms chosen: a line for each number, then categories, then bends."""
    sample = thinned(np.arange(len(panel.values)), 500)
    known = panel.known[sample, : panel.values.shape[1]]
    is_ratio = ~panel.is_category & (panel.known.min(axis=(0, 1)) > 0)
    none = np.empty(0)
    effects = Effects(panel.usual, is_ratio, none, none, none, none, none)
    distances = effects.distances(sample[:, None], known).reshape(-1, known.shape[2])
    effects.spreads = np.sqrt(mean_of(np.where(distances != 0, distances**2, np.nan), 0, 1.0))
    lines, levels, bends = [], [], []
    for layer, is_category in enumerate(panel.is_category):
        different = np.unique(known[..., layer])
        if is_category:  # code 1 is the commonest, which the others are measured from
            levels += [(layer, code) for code in different[different > 1][:MOST_LEVELS]]
        else:
            lines.append((layer, -np.inf))
            bends += [(layer, knot) for knot in (0, 1, -1, 2) if len(different) > 10]
    most = max(LEAST_TERMS, MOST_WORK // panel.values.size)
    terms = np.array([*lines, *levels, *bends][:most]).reshape(-1, 2)
    effects.layers, effects.knots = terms[:, 0].astype(int), terms[:, 1].astype(np.float32)
    effects.is_level = panel.is_category[effects.layers]
    return effects


def _local_moves(columns: Array, seasons: Seasons) -> Array:
    """Less the mean around each step, and less the mean of each phase."""
    length = columns.shape[1]
    window = max(13, min(4 * seasons.main, length // 3)) | 1
    centres = np.minimum(np.arange(length) + window // 2, length - 1)
    moves = columns - trailing_means(columns, window)[:, centres]
    repeated = [c for c in seasons.cycles if c % seasons.main == 0 and 2.5 * c <= length]
    if seasons.main > 1 and repeated:
        phases = np.arange(-length, 0) % repeated[-1]
        moves -= mean_of(by_cycle(moves, repeated[-1]))[:, phases]
    return moves
