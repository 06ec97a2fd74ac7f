"""Forecasting's tuned constants. See `config.tuned`."""

from dataclasses import dataclass

from sweepwright.config.tuned import tuned


@dataclass(frozen=True)
class Forecasting:
    """How a forecast's members are trained and scored."""

    least_origins: int = 8
    """Nothing can be learned from fewer."""
    most_training_rows: int = 60_000
    """Origins and steps for a regressor. They overlap, so more add little."""
    boosting_rounds: int = 200
    """Fixed, since there are no rows to stop on but the back-test's own."""
    base_ridge: float = 30.0
    """Rows that overlap are worth less than their number, so the linear base is held back."""
    largest_target: float = 15.0
    """In units of the series' moves."""
    heaviest_row: float = 10.0
    """Times the mean weight, so that a few large series are not all that a model learns from."""
    longest_window: int = 700
    """The network's inputs, whose square its optimizer's time grows with."""
    most_window_cells: int = 12_000_000
    """About what its batches get through once."""
    batch_size: int = 256
    """Large enough for the matrix products to run at full speed."""
    most_epochs: int = 25
    """More would learn a small panel by heart."""
    chronos_steps: int = 50_000
    """The context of all series together, which its time is in proportion to."""
    fitting_share: float = 0.7
    """Of a job's time. The rest is for forecasting."""
    hedge_share: float = 0.5
    """Of the ensemble's weight, what goes evenly to the first trials..."""
    hedge_margin: float = 1.07
    """...whose error is within this factor of their best..."""
    noisy_hedge_margin: float = 1.18
    """...or this one, where a few series make each error far less sure..."""
    hedge_members: int = 8
    """...and at most so many, since each is fitted again."""
    many_zeros: float = 0.2
    """With a larger share of zeros, the median is no guide to a total..."""
    least_median_share: float = 0.92
    """...nor where the medians add up to less than this share of it."""


FORECASTING = tuned("forecasting", Forecasting)
