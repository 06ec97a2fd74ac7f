"""Trains a network on windows of all series."""

import math
from dataclasses import replace

import numpy as np

from sweepwright.algorithms import neural_net
from sweepwright.algorithms.backprop import Network
from sweepwright.algorithms.base import Fit, FitRequest, Samples
from sweepwright.algorithms.descent import Descent
from sweepwright.core.trial import Params
from sweepwright.tasks.forecasting.methods.network import WindowNetwork
from sweepwright.tasks.forecasting.request import SeriesRequest
from sweepwright.tasks.forecasting.tuned import FORECASTING


def fit_on_windows(params: Params, request: SeriesRequest) -> Fit:
    """By the absolute error, or by its square if the metric rewards the mean."""
    method = _untrained(params, request)
    request = replace(request, history=method.seen(request.history))
    history, horizon, window = request.history, request.horizon, method.window
    series, origins = request.origins(FORECASTING.most_window_cells // (window + horizon))
    positions = history.ends[series] - (history.values.shape[1] - 1 - origins)
    zeros = history.zeros.mean(series, origins, window)
    x, naive, unit = method.inputs(history.filled, series, origins, positions, zeros)
    targets = request.targets(series[:, None], origins[:, None] + np.arange(1, horizon + 1))
    samples = Samples(
        x,
        ((targets - naive) / unit).clip(-300, 300),
        request.weights(series, unit[:, 0], naive.mean(axis=1)),
    )
    batch = int(np.clip(len(x) // 8, 16, FORECASTING.batch_size))
    planned = np.clip(round(params["batches"] * batch / len(x)), 1, FORECASTING.most_epochs)
    settings = neural_net.FAMILY.with_defaults(params) | {
        "epochs": request.job.rounds or int(planned),
        "batch_size": batch,
        # A small batch shows too little of the gradients' axes, and its steps must be shorter.
        "optimizer": "soap" if batch == FORECASTING.batch_size else "adamw",
        "learning_rate": params["learning_rate"] * math.sqrt(batch / FORECASTING.batch_size),
    }
    sizes = [x.shape[1], *[params["width"]] * params["layers"], horizon]
    generator = np.random.default_rng([request.seed, request.job.trial])
    network = Network(
        sizes, 0, generator, "relu", params["dropout"], is_absolute=not request.wants_mean
    )
    limits = FitRequest(samples, seed=request.seed, timer=request.timer, paced=request.job.paced)
    fit = Descent(network, settings, limits, keeps_best=True).run()
    return Fit(replace(method, network=fit.predictor), rounds=fit.rounds, cut_short=fit.cut_short)


def _untrained(params: Params, request: SeriesRequest) -> WindowNetwork:
    """Its window holds a few horizons, and the longest cycle that is affordable."""
    history, horizon = request.history, request.horizon
    cycles = [size for size in history.cycles("all") if size < history.usual_length]
    main = history.seasons.main if history.seasons.main in cycles else 1
    wanted = params["windows"] * max(horizon, main, 4)
    longest = max([size for size in cycles if size <= FORECASTING.longest_window / 2], default=0)
    window = min(max(wanted, longest + 2 * main), FORECASTING.longest_window)
    window = max(min(window, history.values.shape[1]), 2 * main, 2)
    season = main if params["start"] == "season" else 1
    return WindowNetwork(
        window,
        horizon,
        season,
        max(main, 3),
        cycles,
        history.is_logged,
        params["start"] == "adjusted",
    )
