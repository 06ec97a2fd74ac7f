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
    """Gives a row the label of the nearest centre. `whiteners` and `offsets` make that the
    likeliest Gaussian."""

    centers: Array
    labels: Array
    whiteners: Array | None = None
    offsets: Array | None = None

    def predict(self, x: Array) -> Array:
        if self.whiteners is None:
            # Without each row's own length, which is the same for every centre.
            centers = self.centers - (origin := self.centers.mean(axis=0))
            distances = (x - origin) @ (-2 * centers.T) + (centers * centers).sum(axis=1)
        else:
            pairs = zip(self.centers, self.whiteners, strict=True)
            lengths = [(((x - center) @ whitener) ** 2).sum(axis=1) for center, whitener in pairs]
            distances = np.column_stack(lengths) + self.offsets
        return self.labels[distances.argmin(axis=1)]


@storable("clustering.model")
class Clusterer(Model):
    """Clusters are numbered from 0, largest first."""

    preprocessor: Preprocessor
    rule: NearestCentre

    prediction_type = int

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        self.refuse_interval(interval)
        labels, step = np.empty(len(rows), int), max(100, BLOCK_CELLS // self.preprocessor.width)
        for block in (slice(start, start + step) for start in range(0, len(rows), step)):
            labels[block] = self.rule.predict(self.preprocessor.transform(rows.take(block)))
        return {"prediction": labels}
