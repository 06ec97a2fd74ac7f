"""A fitted clustering."""

import numpy as np

from sweepwright.algorithms.clusterers import Nearest
from sweepwright.core.storable import storable
from sweepwright.data.schema import Rows
from sweepwright.features.recipe import Features
from sweepwright.models.base import Answers, Model


@storable
class Clusterer(Model):
    """Clusters are numbered from 0, largest first."""

    features: Features
    rule: Nearest

    def answer(self, rows: Rows, interval: float | None = None) -> Answers:
        self.refuse_interval(interval)
        return {
            "prediction": self.rule.predict(self.features.transform(rows))
            if len(rows)
            else np.empty(0, int)
        }
