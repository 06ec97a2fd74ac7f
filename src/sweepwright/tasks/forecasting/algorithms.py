"""Forecasters that see one series at a time. Each gives a table of series by steps ahead."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sweepwright.algorithms.base import Family, Fit
from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.core.trial import Params
from sweepwright.tasks.forecasting.tuned import FORECASTING
from sweepwright.tuning.space import Hyperparameter, Range, choice, one_of

# From one series, its season, the horizon and the hyperparameters to a forecast.
_Method = Callable[[Array, int, int, Params], Array]


@dataclass(frozen=True)
class SeriesRequest:
    """What a forecaster is fitted on.

    `history` has a row for each series, with NaN only before it starts.
    """

    history: Array
    season: int
    horizon: int
    timer: Timer


def repeat_last_season(history: Array, season: int, horizon: int) -> Array:
    """The seasonal naive forecast, by series and step ahead."""
    last = history[:, -min(season, history.shape[1]) :]
    last = np.where(np.isnan(last), history[:, -1:], last)
    return last[:, np.arange(horizon) % last.shape[1]]


def _seasonal_naive(params: Params, request: SeriesRequest) -> Fit:
    return Fit(repeat_last_season(request.history, request.season, request.horizon))


def _each_series(method: _Method, params: Params, request: SeriesRequest) -> Fit:
    """Forecasts series by series. One that the method cannot forecast repeats its last season."""
    table = repeat_last_season(request.history, request.season, request.horizon)
    stopwatch = Timer()
    for index, row in enumerate(request.history):
        if index >= 10:
            seconds_needed = stopwatch.elapsed / index * (len(table) - index)
            if seconds_needed > 1.5 * request.timer.left + 0.5:
                raise TrialError(f"too slow for {len(table):,} series in this budget")
        ahead = _one_series(method, row, params, request)
        if ahead is not None:
            table[index] = ahead
    return Fit(table)


def _one_series(
    method: _Method, row: Array, params: Params, request: SeriesRequest
) -> Array | None:
    """The forecast, or None if the series is too short or constant, or the method fails on it."""
    y = row[~np.isnan(row)][-max(300, 6 * request.season) :]
    if len(y) < FORECASTING.least_points or np.ptp(y) == 0:
        return None
    is_logged = params["log"] and y.min() > 0
    if is_logged:
        y = np.log(y)
    season = request.season if len(y) >= 2 * request.season else 1
    if season > FORECASTING.longest_smoothed_season:
        cycle = _fourier_cycle(y, season, request.horizon)
        season = 1
    else:
        cycle = np.zeros(len(y) + request.horizon)
    unit = np.abs(y).mean()  # the optimizers expect values near one
    try:
        ahead = method((y - cycle[: len(y)]) / unit, season, request.horizon, params)
    except (ValueError, np.linalg.LinAlgError):
        return None
    ahead = np.asarray(ahead) * unit + cycle[len(y) :]
    if is_logged:
        ahead = np.exp(ahead)
    return ahead if np.isfinite(ahead).all() else None


def _fourier_cycle(y: Array, season: int, horizon: int) -> Array:
    steps = np.arange(len(y) + horizon)
    angles = 2 * np.pi * steps[:, None] * np.arange(1, FORECASTING.fourier_terms + 1) / season
    terms = np.hstack([np.sin(angles), np.cos(angles)])
    design = np.column_stack([terms, np.ones(len(steps)), steps / len(y)])[: len(y)]
    return terms @ np.linalg.lstsq(design, y)[0][: 2 * FORECASTING.fourier_terms]


def _smoothing(y: Array, season: int, horizon: int, params: Params) -> Array:
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    kind = params["seasonal"] if y.min() > 0 else "add"
    starts_quickly = params["start"] == "quick" and len(y) >= 10 + 2 * (season // 2)
    model = ETSModel(
        y,
        error=kind,
        trend=None if params["trend"] == "none" else "add",
        damped_trend=params["trend"] == "damped",
        seasonal=kind if season > 1 else None,
        seasonal_periods=season if season > 1 else None,
        initialization_method="heuristic" if starts_quickly else "estimated",
    )
    return model.fit(disp=False, maxiter=60).forecast(horizon)


def _theta(y: Array, season: int, horizon: int, params: Params) -> Array:
    from statsmodels.tsa.forecasting.theta import ThetaModel

    model = ThetaModel(
        y, period=season, deseasonalize=season > 1, method="additive" if params["log"] else "auto"
    )
    return model.fit().forecast(horizon, theta=params["theta"]).to_numpy()


FORECASTERS = {
    family.name: family
    for family in (
        Family("seasonal_naive", _seasonal_naive, {}),
        Family(
            "exponential_smoothing",
            partial(_each_series, _smoothing),
            {
                "trend": one_of("damped", "linear", "none"),
                "seasonal": one_of("add", "mul"),
                "log": one_of(False, True),
                "start": one_of("quick", "fitted"),
            },
        ),
        Family(
            "theta",
            partial(_each_series, _theta),
            {
                "theta": Hyperparameter(2, Range(1, 1000), choice(2, 4, 100)),
                "log": one_of(False, True),
            },
        ),
    )
}
