"""The constants of reasons and importances."""

from dataclasses import dataclass

from sweepwright.config.tuned import tuned


@dataclass(frozen=True)
class Explaining:
    """The work for reasons and importances. Times are counted, so that results repeat."""

    row_microseconds: float = 30_000
    """The predictions for one row's reasons take about this long..."""
    orders: tuple[int, int] = (12, 128)
    """...with a number of orders between these."""
    narrow: int = 8
    """With so few columns, a user can check the reasons against exact Shapley values..."""
    narrow_orders: tuple[int, int] = (256, 256)
    """...and these keep them within 5%."""
    most_rows: int = 256
    """Of the background."""
    candidates: int = 1000
    """The made-up rows that it is chosen from."""
    neighbours: int = 8
    """The alike rows that one of them takes its cells from."""
    matched_columns: int = 20
    """The most important ones, whose distribution it follows."""
    joint_weight: float = 1.0
    """Of their joint distribution, beside each one's own."""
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
