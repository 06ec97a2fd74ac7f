"""Trains a regressor on the lags of all series."""

from dataclasses import replace

import numpy as np

from sweepwright.algorithms.base import Family, Fit, FitRequest, Samples
from sweepwright.core.arrays import Array, thinned
from sweepwright.core.trial import Params
from sweepwright.data.columns import NumberColumn
from sweepwright.data.dates import DAY, YEAR
from sweepwright.features.base import TrainingData
from sweepwright.features.preprocessing import feature_steps, fit_preprocessor
from sweepwright.metrics.builtin import Loss
from sweepwright.models.fold_model import FoldModel
from sweepwright.tasks.forecasting.methods.lags import LagRegression, LagRows, Lags
from sweepwright.tasks.forecasting.request import SeriesRequest
from sweepwright.tasks.forecasting.ridge import quantile_regression, shrunk
from sweepwright.tasks.forecasting.series_forecast import regressor_rows
from sweepwright.tasks.forecasting.tuned import FORECASTING

BOOSTERS = ("lightgbm", "xgboost", "catboost")


def fit_on_lags(
    family: Family, params: Params, request: SeriesRequest, counts: bool = False
) -> Fit:
    """Fits one of the tables' algorithms. With `counts`, it predicts a multiple of the mean."""
    request = replace(request, history=request.history.without_clear_seasons())
    history, calendar = request.history, request.history.calendar
    span = history.usual_length * calendar.duration
    has_years = calendar.is_dated and calendar.duration < 2 * DAY and span > 1.3 * YEAR
    method = LagRegression(history.cycles("all"), has_years, None)
    series, origins, steps = _examples(request)
    rows = Lags(history, method.cycles, has_years).rows(series, origins, steps)
    targets = request.targets(series, origins + steps)
    is_used = ~np.isnan(targets)
    series, columns = (
        np.broadcast_to(at, steps.shape)[is_used] for at in (series, origins + steps)
    )
    if not counts:
        method.base = _linear_base(rows, steps, targets, series, request)
    lags, level, unit = (array[is_used] for array in method.inputs(rows, steps))
    y = (targets[is_used] - level) / unit
    inputs = regressor_rows(lags, series, request.panel.known[series, columns], history.effects)
    known = request.known_schema.columns
    width = inputs.values.shape[1] - len(known)
    numbers = [NumberColumn(f"lag {index}", "numeric", 0, 0) for index in range(width)]
    schema = replace(request.known_schema, columns=[*numbers, *known])
    training = TrainingData(schema, inputs, y, groups=series * history.values.shape[1] + columns)
    options = feature_steps(request.job.candidate.steps, family.takes_missing)
    preprocessor, x = fit_preprocessor(options, training)
    if counts:
        samples = Samples(x, y.clip(0), request.weights(series, unit, level, power=1))
    else:
        # Least squares on errors that are cut off comes near the median too.
        is_cut = family.name not in BOOSTERS and not request.wants_mean
        largest = 2 * np.median(np.abs(y)) if is_cut else np.inf
        samples = Samples(
            x, _bounded(y, request).clip(-largest, largest), request.weights(series, unit, level)
        )
    fit = _fit_regressor(family, params, samples, request)
    method.regressor = FoldModel("", preprocessor, fit.predictor, None)
    return replace(fit, predictor=method)


def _examples(request: SeriesRequest) -> tuple[Array, Array, Array]:
    """Columns of series and origins, and a row of steps ahead for each."""
    most, horizon = FORECASTING.most_training_rows, request.horizon
    series, origins = request.origins(most // min(horizon, 2))
    count = min(horizon, most // len(series))
    # Evenly spread from a random start, so that no step comes twice.
    starts = np.random.default_rng(request.seed).integers(horizon, size=(len(series), 1))
    steps = (starts + np.arange(count) * horizon // count) % horizon + 1
    return series[:, None], origins[:, None], steps


def _bounded(y: Array, request: SeriesRequest) -> Array:
    """Outliers are part of a mean. A median loses nothing without them, and a fit gains."""
    largest = FORECASTING.largest_target * (20 if request.wants_mean else 1)
    return y.clip(-largest, largest)


def _linear_base(
    rows: LagRows, steps: Array, targets: Array, series: Array, request: SeriesRequest
) -> Array:
    """Trees are poor at sums of many columns, so they start from a linear model."""
    is_used = ~np.isnan(targets)
    x = rows.linear_terms(steps)[is_used]
    y = _bounded(((targets - rows.level) / rows.unit)[is_used], request).astype(np.float32)
    unit, level = (np.broadcast_to(each, steps.shape)[is_used] for each in (rows.unit, rows.level))
    weight = request.weights(series, unit, level)
    ridge = (FORECASTING.base_ridge + 1e-4 * len(x)) * np.eye(x.shape[1])
    weighted = x.T * weight.astype(np.float32)
    base = shrunk(weighted @ x, weighted @ y, np.zeros(x.shape[1]), ridge)
    if request.wants_mean:
        return base
    x, y, weight = (thinned(array, 40_000) for array in (x, y, weight))
    return quantile_regression(x, y, weight, 0.5, 0 * base, ridge, 6, base)


def _fit_regressor(family: Family, params: Params, samples: Samples, request: SeriesRequest) -> Fit:
    job = request.job
    # There are no rows to stop on but the back-test's own, so a booster's rounds are fixed.
    has_stated_rounds = bool({"n_estimators", "iterations"} & job.candidate.params.keys())
    is_open_ended = family.name in BOOSTERS and not has_stated_rounds
    rounds = job.rounds or (FORECASTING.boosting_rounds if is_open_ended else None)
    if not family.takes_weights:
        samples = replace(samples, weight=None)
    loss: Loss = "squared" if request.wants_mean else "absolute"
    limits = request.seed, request.timer, job.paced, rounds, job.cores
    return family.fit(params, FitRequest(samples, None, 0, loss, *limits))
