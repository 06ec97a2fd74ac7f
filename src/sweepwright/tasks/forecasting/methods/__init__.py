"""Ways to forecast from a history. Each works on all series at once, as arrays."""

from sweepwright.tasks.forecasting.methods.autoregression import Autoregression
from sweepwright.tasks.forecasting.methods.chronos import Chronos
from sweepwright.tasks.forecasting.methods.croston import Croston
from sweepwright.tasks.forecasting.methods.lags import LagRegression
from sweepwright.tasks.forecasting.methods.naive import Naive
from sweepwright.tasks.forecasting.methods.network import WindowNetwork
from sweepwright.tasks.forecasting.methods.smoothing import Smoothing

__all__ = [
    "Autoregression",
    "Chronos",
    "Croston",
    "LagRegression",
    "Naive",
    "Smoothing",
    "WindowNetwork",
]
