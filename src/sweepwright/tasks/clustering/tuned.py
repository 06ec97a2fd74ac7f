"""Clustering's tuned constants. See `config.tuned`."""

from dataclasses import dataclass

from sweepwright.config.tuned import tuned


@dataclass(frozen=True)
class Clustering:
    """How groupings are fitted and judged."""

    resamples: int = 4
    """They give six pairs to measure a grouping's stability by."""
    judged_rows: int = 1500
    """Silhouettes take the square of this."""
    null_rows: int = 600
    """The size of a table with no groups, which is clustered once for each count."""
    luck: float = 0.04
    """The separation that the luckiest candidate reaches on a large table with no groups."""
    resample_share: float = 0.7
    """Of the rows, so that resamples differ enough to show instability."""
    least_share: float = 0.015
    """A cluster with a smaller share of the rows is a few outliers, and no group."""
    pairwise_rows: int = 2500
    """Agglomerative clustering and HDBSCAN are quadratic, so they see a sample."""
    prototypes: int = 12
    """Centres for each of their clusters, enough to follow its shape."""
    rows_for_a_prototype: int = 8
    """So that no centre is a training row."""


CLUSTERING = tuned("clustering", Clustering)
