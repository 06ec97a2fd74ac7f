"""What a model's training data looked like, column by column. It holds no row."""

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable


@storable("profile.column")
class ColumnDistribution:
    """The share of a column that is `missing`, and how the rest is spread.

    A number or a date has evenly spaced `quantiles`, from its least value to its greatest, and a
    text has those of its count of terms. A category has `level_shares` of all rows, in the order of
    its levels; what they and `missing` leave is in rarer ones.
    """

    name: str
    missing: float
    quantiles: Array | None = None
    level_shares: Array | None = None


@storable("profile")
class TrainingProfile:
    """The size of the training data, and the distribution of each input and the target.

    `columns` is in the order of the model's inputs.
    """

    rows: int
    columns: list[ColumnDistribution]
    target: ColumnDistribution | None
