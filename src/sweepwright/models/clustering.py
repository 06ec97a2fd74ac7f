"""A fitted clustering."""

import numpy as np

from sweepwright.algorithms.clusterers import NearestCentre
from sweepwright.core.storable import storable
from sweepwright.data.schema import Rows
from sweepwright.features.preprocessing import Preprocessor
from sweepwright.models.base import Answers, Model

# Blocks keep the steps' matrices in the processor's cache.
BLOCK_CELLS = 50_000


@storable("clustering.model")
class Clusterer(Model):
    """Clusters are numbered from 0, largest first."""

    preprocessor: Preprocessor
    rule: NearestCentre

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        self.refuse_interval(interval)
        labels, step = np.empty(len(rows), int), max(100, BLOCK_CELLS // self.preprocessor.width)
        for block in (slice(start, start + step) for start in range(0, len(rows), step)):
            labels[block] = self.rule.predict(self.preprocessor.transform(rows.take(block)))
        return {"prediction": labels}
