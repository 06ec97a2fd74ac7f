"""The made-up rows that a prediction is compared with, to explain it."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.data.schema import Rows, Schema


@storable("explain.background")
class Background:
    """Made-up rows that stand for the training data, and are none of its rows.

    Attributes
    ----------
    values : the numbers, dates and category codes, as in `Rows`.
    texts : the cells of each text column.
    orders : each is an order of the inputs. They go with the rows in turn.
    """

    values: Array
    texts: dict[str, list[str]]
    orders: Array

    def rows(self, schema: Schema) -> Rows:
        """As the model takes them."""
        texts = {name: np.array(cells, dtype=object) for name, cells in self.texts.items()}
        return schema.with_texts(self.values, texts)
