"""The constants of reasons and importances."""

from dataclasses import dataclass

from sweepwright.config.tuned import tuned


@dataclass(frozen=True)
class Explaining:
    """The work for reasons and importances. Times are counted, so that results repeat."""

    row_microseconds: float = 25_000
    """The predictions for one row's reasons take about this long..."""
    orders: tuple[int, int] = (16, 128)
    """...with a number of background rows, each with its order of the columns, between these."""
    narrow: int = 8
    """With so few columns, a user can check the reasons against exact Shapley values..."""
    narrow_steps: int = 2048
    """...and so many steps in all orders keep them within 5%."""
    most_narrow_orders: int = 400
    """With very few columns."""
    candidates: int = 500
    """The made-up rows that the background is chosen from."""
    neighbours: int = 8
    """The alike rows that one of them takes its cells from."""
    matched_columns: int = 20
    """The most important ones, whose distribution it follows."""
    joint_weight: float = 2.0
    """Of their joint distribution, beside each one's quantiles."""
    size_weight: float = 0.5
    """Of a column's mean."""
    output_weight: float = 1.0
    """Of the distribution of the predictions."""
    importance_microseconds: float = 100_000
    """For all importances..."""
    least_importance_rows: int = 32
    """...unless so few rows take longer."""
    most_importance_rows: int = 500
    """More would change a share by under a hundredth."""
    columns_alone: int = 48
    """In a wide table, only so many are measured one by one..."""
    shared_groups: int = 8
    """...and the others in so many groups."""


EXPLAINING = tuned("explaining", Explaining)
