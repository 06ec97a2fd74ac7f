"""The algorithms that only forecasts have. Any regressor of a table can be used too."""

import math

import numpy as np

from sweepwright.algorithms import lightgbm
from sweepwright.algorithms.base import Family, Fit
from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.core.trial import Params
from sweepwright.tasks.forecasting.methods import chronos
from sweepwright.tasks.forecasting.methods.autoregression import Autoregression
from sweepwright.tasks.forecasting.methods.croston import Croston
from sweepwright.tasks.forecasting.methods.naive import Naive
from sweepwright.tasks.forecasting.methods.smoothing import Smoothing
from sweepwright.tasks.forecasting.regression import fit_on_lags
from sweepwright.tasks.forecasting.request import SeriesRequest
from sweepwright.tasks.forecasting.tuned import FORECASTING
from sweepwright.tasks.forecasting.window_net import fit_on_windows
from sweepwright.tasks.shared.task import ALL_ROWS
from sweepwright.tuning.space import COUNT, POSITIVE, SHARE, Hyperparameter, Range, choice, one_of

# These see the target as it is: the first by definition, and the other since it counts zeros.
UNADJUSTED = ("seasonal_naive", "croston")


def _seasonal_naive(params: Params, request: SeriesRequest) -> Fit:
    return Fit(Naive(request.history.seasons.main))


def _moving_average(params: Params, request: SeriesRequest) -> Fit:
    history = request.history
    fitting = [size for size in history.cycles("all") if 2 * size <= history.usual_length]
    seasons = {"none": 1, "main": history.seasons.main, "longest": max(fitting, default=1)}
    is_median = {"auto": not request.wants_mean, "mean": False, "median": True}[params["average"]]
    return Fit(Naive(seasons[params["season"]], params["window"], is_median))


def _smoothing(params: Params, request: SeriesRequest) -> Fit:
    method = Smoothing(
        params["trend"],
        params["seasons"],
        params["seasonal"] == "mul",
        params["half_life"],
        fits_slope=params["start"] == "fitted",
        steps_scored=_steps_scored(params, request),
    )
    return Fit(method)


def _theta(params: Params, request: SeriesRequest) -> Fit:
    share, scored = 1 - 1 / params["theta"], _steps_scored(params, request)
    return Fit(
        Smoothing("drift", params["seasons"], True, params["half_life"], True, share, scored)
    )


def _steps_scored(params: Params, request: SeriesRequest) -> int:
    most = max(1, request.history.usual_length // 5)
    return min(request.horizon, most) if params["scored_on"] == "horizon" else 1


def _croston(params: Params, request: SeriesRequest) -> Fit:
    return Fit(Croston(params["variant"], params["alpha"], params["seasons"]))


def _autoregression(params: Params, request: SeriesRequest) -> Fit:
    return Fit(
        Autoregression(params["lags"], params["seasons"], params["pooling"], params["adjusted"])
    )


def _tweedie(params: Params, request: SeriesRequest) -> Fit:
    if (request.history.values < 0).mean() > 0.05 or not (request.history.values > 0).any():
        raise TrialError("it needs a target that is not negative")
    settings = {name: value for name, value in params.items() if name != "power"}
    settings |= {"objective": "tweedie", "tweedie_variance_power": params["power"]}
    return fit_on_lags(lightgbm.FAMILY, lightgbm.FAMILY.with_defaults(settings), request, True)


def _chronos(params: Params, request: SeriesRequest) -> Fit:
    """Fits nothing, but fails at once if two back-tests and the forecast would be late."""
    history, model = request.history, chronos.load(params["model"])
    context = params["context"]
    if context == "auto":
        context = int(np.clip(FORECASTING.chronos_steps // len(history.values), 512, 8192))
    values, job = history.values[:, -context:], request.job
    tokens = model.tokens(values, history.reach)
    if job.step != ALL_ROWS and math.isfinite(job.seconds) and tokens.sum() > chronos.BATCH_TOKENS:
        timed, stopwatch = max(1, chronos.BATCH_TOKENS // 3 // tokens.max()), Timer()
        model.quantiles(np.repeat(values[[tokens.argmax()]], timed, axis=0), history.reach)
        needed = stopwatch.elapsed * tokens.sum() / (timed * tokens.max())
        if needed > request.timer.left:
            raise TrialError(f"too slow for {len(values):,} series: give --time {5 * needed:.0f}s")
    return Fit(chronos.Chronos(params["model"], context, request.wants_mean))


_LOG = one_of(False, True)
_SEASONS = one_of("all", "main", "none")
_SEASONAL = {
    "log": _LOG,
    "seasons": _SEASONS,
    "half_life": Hyperparameter(5, POSITIVE, choice(1, 2, 5, 20)),
    "scored_on": one_of("step", "horizon"),
}
_TREES = lightgbm.FAMILY.hyperparameters

FORECASTERS = {
    family.name: family
    for family in (
        Family("seasonal_naive", _seasonal_naive, {}),
        Family(
            "moving_average",
            _moving_average,
            {
                "window": Hyperparameter(6, COUNT, choice(1, 3, 6, 12, 26, 52)),
                "season": one_of("none", "main", "longest"),
                "average": Hyperparameter(
                    "auto", None, choice("auto", "mean"), ("auto", "mean", "median")
                ),
            },
        ),
        Family(
            "exponential_smoothing",
            _smoothing,
            {
                "trend": one_of("damped", "linear", "none"),
                "seasonal": one_of("mul", "add"),
                **_SEASONAL,
                "start": one_of("fitted", "quick"),
            },
        ),
        Family(
            "theta",
            _theta,
            {"theta": Hyperparameter(2, Range(1, 1000), choice(2, 4, 100)), **_SEASONAL},
        ),
        Family(
            "croston",
            _croston,
            {
                "variant": one_of("tsb", "sba", "classic"),
                "alpha": Hyperparameter(0.1, SHARE, choice(0.02, 0.05, 0.1, 0.2)),
                "seasons": _SEASONS,
            },
        ),
        Family(
            "autoregression",
            _autoregression,
            {
                "lags": Hyperparameter(4, Range(1, 100, integer=True), choice(2, 4, 8)),
                "pooling": Hyperparameter(100, POSITIVE, choice(10, 100, 1000)),
                "adjusted": one_of(True, False),
                "log": _LOG,
                "seasons": _SEASONS,
            },
        ),
        Family(
            "tweedie",
            _tweedie,
            {"power": Hyperparameter(1.2, Range(1, 1.99), choice(1.05, 1.2, 1.5, 1.8))} | _TREES,
            steps=lightgbm.FAMILY.steps,
        ),
        Family(
            "window_net",
            fit_on_windows,
            {
                "windows": Hyperparameter(2, COUNT, choice(1, 2, 3)),
                "start": one_of("adjusted", "level", "season"),
                "log": _LOG,
                "width": Hyperparameter(96, Range(1, 8192, integer=True), choice(96, 192)),
                "layers": Hyperparameter(3, Range(1, 32, integer=True), choice(2, 3)),
                "batches": Hyperparameter(2000, COUNT, choice(1000, 2000, 3000)),
                "learning_rate": Hyperparameter(0.008, POSITIVE, choice(0.004, 0.008)),
                "dropout": Hyperparameter(0.05, Range(0, 0.9), choice(0.0, 0.05, 0.1)),
            },
        ),
        Family(
            "chronos",
            _chronos,
            {
                "model": Hyperparameter(chronos.HUB_NAME, is_text=True),
                "context": Hyperparameter("auto", Range(16, 8192, integer=True), words=("auto",)),
            },
        ),
    )
}
