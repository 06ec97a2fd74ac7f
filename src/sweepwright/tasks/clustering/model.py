"""A fitted clustering."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.data.schema import Rows
from sweepwright.models.base import Answers, Model
from sweepwright.models.preprocessor import Preprocessor

# Blocks keep the steps' matrices in the processor's cache.
BLOCK_CELLS = 50_000


@storable("clustering.nearest_centre")
class NearestCentre:
    """A rule that gives a row the label of the nearest centre.

    Attributes
    ----------
    centers, labels : the centres, and the cluster of each. A cluster may have several.
    whiteners, offsets : with these, the nearest centre is that of the likeliest Gaussian.
    """

    centers: Array
    labels: Array
    whiteners: Array | None = None
    offsets: Array | None = None

    def predict(self, x: Array) -> Array:
        """The label for each row of a preprocessed matrix."""
        if self.whiteners is None:
            # Without each row's own length, which is the same for every centre.
            origin = self.centers.mean(axis=0)
            centers = self.centers - origin
            distances = (x - origin) @ (-2 * centers.T) + (centers * centers).sum(axis=1)
        else:
            pairs = zip(self.centers, self.whiteners, strict=True)
            lengths = [(((x - center) @ whitener) ** 2).sum(axis=1) for center, whitener in pairs]
            distances = np.column_stack(lengths) + self.offsets
        return self.labels[distances.argmin(axis=1)]


@storable("clustering.model")
class Clusterer(Model):
    """A fitted clustering, which assigns any row to a cluster.

    Clusters are numbered from 0, largest first.

    Attributes
    ----------
    preprocessor : turns encoded rows into the matrix that was clustered.
    rule : assigns that matrix's rows to clusters.

    Examples
    --------
    >>> model = sweepwright.load("runs/groups")
    >>> model.predict(pandas.read_csv("customers.csv"))
    """

    preprocessor: Preprocessor
    rule: NearestCentre

    prediction_type = int

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        """Each row's cluster, as `prediction`. An `interval` is refused."""
        self.refuse_interval(interval)
        labels = np.empty(len(rows), int)
        block_rows = max(100, BLOCK_CELLS // self.preprocessor.width)
        for start in range(0, len(rows), block_rows):
            block = slice(start, start + block_rows)
            labels[block] = self.rule.predict(self.preprocessor.transform(rows.take(block)))
        return {"prediction": labels}
