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


@dataclass(frozen=True)
class SeriesRequest:
    """`history` has a row for each series, with NaN only before it starts."""

    history: Array
    season: int
    horizon: int
    timer: Timer


def repeat_last_season(history: Array, season: int, horizon: int) -> Array:
    last = history[:, -min(season, history.shape[1]) :]
    last = np.where(np.isnan(last), history[:, -1:], last)
    return last[:, np.arange(horizon) % last.shape[1]]


def _seasonal_naive(params: Params, request: SeriesRequest) -> Fit:
    return Fit(repeat_last_season(request.history, request.season, request.horizon))


def _each_series(
    forecast: Callable[[Array, int, int, Params], Array], params: Params, request: SeriesRequest
) -> Fit:
    """A series that is too short or constant, or that the method fails on, repeats its last
    season."""
    table, stopwatch = repeat_last_season(request.history, request.season, request.horizon), Timer()
    for index, row in enumerate(request.history):
        if (
            index >= 10
            and stopwatch.elapsed / index * (len(table) - index) > 1.5 * request.timer.left + 0.5
        ):
            raise TrialError(f"too slow for {len(table):,} series in this budget")
        y = row[~np.isnan(row)][-max(300, 6 * request.season) :]
        if len(y) < FORECASTING.least_points or np.ptp(y) == 0:
            continue
        is_logged = params["log"] and y.min() > 0
        y = np.log(y) if is_logged else y
        season = request.season if len(y) >= 2 * request.season else 1
        cycle = (
            _fourier_cycle(y, season, request.horizon)
            if season > FORECASTING.longest_smoothed_season
            else np.zeros(len(y) + request.horizon)
        )
        unit = np.abs(y).mean()  # the optimizers expect values near one
        try:
            ahead = forecast(
                (y - cycle[: len(y)]) / unit,
                season if season <= FORECASTING.longest_smoothed_season else 1,
                request.horizon,
                params,
            )
        except (ValueError, np.linalg.LinAlgError):
            continue
        ahead = np.asarray(ahead) * unit + cycle[len(y) :]
        if np.isfinite(ahead := np.exp(ahead) if is_logged else ahead).all():
            table[index] = ahead
    return Fit(table)


def _fourier_cycle(y: Array, season: int, horizon: int) -> Array:
    steps = np.arange(len(y) + horizon)
    angles = 2 * np.pi * steps[:, None] * np.arange(1, FORECASTING.fourier_terms + 1) / season
    terms = np.hstack([np.sin(angles), np.cos(angles)])
    design = np.column_stack([terms, np.ones(len(steps)), steps / len(y)])[: len(y)]
    return terms @ np.linalg.lstsq(design, y)[0][: 2 * FORECASTING.fourier_terms]


def _smoothing(y: Array, season: int, horizon: int, params: Params) -> Array:
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    kind = params["seasonal"] if y.min() > 0 else "add"
    model = ETSModel(
        y,
        error=kind,
        trend=None if params["trend"] == "none" else "add",
        damped_trend=params["trend"] == "damped",
        seasonal=kind if season > 1 else None,
        seasonal_periods=season if season > 1 else None,
        initialization_method="heuristic"
        if params["start"] == "quick" and len(y) >= 10 + 2 * (season // 2)
        else "estimated",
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
