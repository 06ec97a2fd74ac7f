"""Forecasting's tuned constants. See `config.tuned`."""

from dataclasses import dataclass

from sweepwright.config.tuned import tuned


@dataclass(frozen=True)
class Forecasting:
    """How series are modelled."""

    least_points: int = 8
    """A shorter series repeats its last season, since nothing can be fitted to it."""
    longest_smoothed_season: int = 24
    """Longer seasons have too many states to smooth..."""
    fourier_terms: int = 6
    """...and are taken out as this many pairs of sines and cosines."""
    least_autocorrelation: float = 0.15
    """A cycle that repeats less clearly is not taken for the season."""
    most_training_rows: int = 40_000
    """Origins and steps for a regressor. They overlap, so more add little."""
    boosting_rounds: int = 200
    """Fixed, since there are no rows to stop on but the back-test's own."""
    recent_lags: int = 7
    """A week of daily values."""
    seasons_back: int = 3
    """Enough to average out one odd season."""


FORECASTING = tuned("forecasting", Forecasting)
