"""What a model's training data looked like, column by column. It holds no row."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.data.columns import MISSING

# Levels are scattered over bins, since in the order of their counts chance would look like a trend.
LEVEL_BINS, SCATTER = 64, 37
# A value that went through another format may differ by this share.
TOLERANCE = 1e-6


@storable("profile.column")
class ColumnDistribution:
    """The share of a column that is `missing`, and how the rest is spread.

    A number or a date has evenly spaced `quantiles`, from its least value to its greatest, and a
    text has those of its count of words. A category has `level_shares` of all rows, in the order of
    its levels; what they and `missing` leave is in rarer ones. `bin_shares` are those that new rows
    should have in the bins of `number_bins` or `level_bins`.
    """

    name: str
    missing: float
    quantiles: Array | None = None
    level_shares: Array | None = None
    bin_shares: Array | None = None


@storable("profile")
class TrainingProfile:
    """The size of the training data, and the distribution of each input and the target.

    `columns` is in the order of the model's inputs, and was taken from a `sample` of the `rows`.
    """

    rows: int
    columns: list[ColumnDistribution]
    target: ColumnDistribution | None
    sample: int | None = None


def bin_edges(quantiles: Array | None) -> Array:
    """On both sides of each quantile, so that a value that many rows share has its own bin."""
    if quantiles is None:
        return np.empty(0)
    reach = TOLERANCE * np.abs(quantiles) + 1e-300
    return np.unique(np.r_[quantiles - reach, quantiles + reach])


def number_bins(values: Array, edges: Array) -> Array:
    """How many values are missing, then in each bin in rising order."""
    bins = np.where(np.isnan(values), 0, 1 + edges.searchsorted(values))
    return np.bincount(bins, minlength=len(edges) + 2)


def level_bins(codes: Array, unseen: int) -> Array:
    """How many codes are missing, then in each of `LEVEL_BINS`, and last `unseen`."""
    bins = np.where(codes == MISSING, 0, bin_of_level(codes.astype(int)))
    return np.bincount(np.where(codes == unseen, LEVEL_BINS + 1, bins), minlength=LEVEL_BINS + 2)


def bin_of_level(codes: Array) -> Array:
    """The bin of each known level. Up to `LEVEL_BINS` of them have one each."""
    return 1 + codes * SCATTER % LEVEL_BINS
