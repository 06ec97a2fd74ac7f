"""Clustering and forecasting beside their plain alternatives, on a folder of public tables."""

import argparse
import itertools
import tempfile
import warnings
from pathlib import Path

import generated
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import StandardScaler
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

import sweepwright

GROUPS = {"wheat_seeds": "variety", "wholesale_customers": "Channel", "penguins": "species"}
# The time, target and series columns, the horizon and the season.
SERIES = {
    "airline_passengers": ("Month", "Passengers", None, 12, 12),
    "daily_min_temperatures": ("Date", "Temp", None, 30, 365),
    "act_retail": ("month", "turnover", "industry", 12, 12),
}


def tuned(frame, pipeline, **options):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "t.csv", index=False)
        return sweepwright.tune(
            pipeline | {"tracking": {"enabled": False}},
            data=path,
            time=arguments.time,
            out=Path(folder) / "run",
            **options,
        ).model


def plain_clusters(frame):
    numbers = pd.get_dummies(frame, dtype=float)
    x = StandardScaler().fit_transform(numbers.fillna(numbers.median()))
    return max(
        (KMeans(k, n_init=10, random_state=0).fit_predict(x) for k in range(2, 11)),
        key=lambda labels: silhouette_score(x, labels),
    )


def automatic_smoothing(y, season, horizon):
    """The exponential smoothing model with the least AICc. Like R's `ets`, it skips long
    seasons."""
    kinds = ["add", "mul"] if y.min() > 0 else ["add"]
    seasonals = [None, *kinds] if season <= 24 else [None]
    fits = [
        ETSModel(y, error, trend and "add", trend == "damped", seasonal, seasonal and season).fit(
            disp=False
        )
        for error, trend, seasonal in itertools.product(kinds, [None, "add", "damped"], seasonals)
    ]
    return min(fits, key=lambda fit: fit.aicc).forecast(horizon)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--time", default="10s")
arguments = parser.parse_args()
warnings.simplefilter("ignore")
tables = {
    name: (frame := pd.read_csv(arguments.folder / f"{name}.csv"), frame.pop(column))
    for name, column in GROUPS.items()
}
for name, (frame, truth) in (tables | {"unequal scales": generated.blobs(1000)}).items():
    ours, plain = tuned(frame, {"task": "clustering"}).predict(frame), plain_clusters(frame)
    print(
        f"{name:24} ARI {adjusted_rand_score(truth, ours):.3f}, "
        f"k-means {adjusted_rand_score(truth, plain):.3f}",
        flush=True,
    )
for name, (time, target, series, horizon, season) in SERIES.items():
    frame = pd.read_csv(arguments.folder / f"{name}.csv")
    is_future = frame[time].isin(np.sort(frame[time].unique())[-horizon:])
    past, future = frame[~is_future], frame[is_future]
    model = tuned(
        past, {"forecast": {"time": time, "horizon": horizon, "series": series}}, target=target
    )
    histories = [
        part[target].to_numpy(float)
        for _, part in past.groupby(series or (lambda _: 0), sort=False)
    ]
    answers = model.predict_frame(future)
    ours, naive, smoothing = (
        np.abs(np.ravel(forecast) - future[target].to_numpy()).mean()
        for forecast in (
            answers.prediction,
            [y[-season:][:horizon] for y in histories],
            [automatic_smoothing(y, season, horizon) for y in histories],
        )
    )
    covered = future[target].between(answers.lower, answers.upper).mean()
    print(
        f"{name:24} MAE {ours:.3f}: {ours / naive:.2f} of seasonal naive's, "
        f"{ours / smoothing:.2f} of automatic smoothing's; bounds cover {covered:.0%}",
        flush=True,
    )
