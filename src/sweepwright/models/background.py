"""The made-up rows that a prediction is compared with, to explain it."""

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
    orders : for each row, the order in which it takes over the explained row's cells.
    """

    values: Array
    texts: dict[str, Array]
    orders: Array

    def first(self, count: int) -> Background:
        """With at most so many rows, which is quicker and rougher."""
        texts = {name: cells[:count] for name, cells in self.texts.items()}
        return Background(self.values[:count], texts, self.orders[:count])

    def rows(self, schema: Schema) -> Rows:
        """As the model takes them."""
        return schema.with_texts(self.values, self.texts)
