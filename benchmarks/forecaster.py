"""Forecasts one panel with one system and prints its figures as JSON. `panels.py` starts it."""

import json
import sys
import time

import numpy as np
import pandas as pd
from panel_suite import read_panels


def frequency(past):
    return pd.infer_freq(pd.DatetimeIndex(np.sort(past.time.unique())[-10:]))


def chronos(panel, past, future, budget, _):
    from chronos import Chronos2Pipeline

    inputs, ahead, step = [], dict(list(future.groupby("series"))), frequency(past)
    for name, given in past.groupby("series"):
        rows = given.set_index("time").asfreq(step)
        inputs.append({"target": rows.value.to_numpy(float)})
        if panel.known:
            for key, part in (("past_covariates", rows), ("future_covariates", ahead[name])):
                inputs[-1][key] = {column: part[column].to_numpy(float) for column in panel.known}
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    medians = pipeline.predict_quantiles(inputs, panel.horizon, [0.5], batch_size=64)[1]
    return pd.DataFrame({"prediction": np.concatenate([m.numpy().ravel() for m in medians])}), {}


def statsforecast(panel, past, future, budget, _):
    from statsforecast import StatsForecast, models

    kinds = (models.AutoETS, models.AutoCES, models.DynamicOptimizedTheta)
    forecaster = StatsForecast(
        [kind(season_length=panel.season) for kind in kinds],
        freq=1,
        n_jobs=2,
        fallback_model=models.Naive(),
    )
    steps = past.groupby("series").cumcount()
    table = pd.DataFrame({"unique_id": past.series, "ds": steps, "y": past.value})
    forecasts = forecaster.forecast(df=table, h=panel.horizon).sort_values(["unique_id", "ds"])
    return pd.DataFrame({"prediction": forecasts.iloc[:, 2:].median(axis=1)}), {}


def autogluon(panel, past, future, budget, preset):
    from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor

    predictor = TimeSeriesPredictor(
        target="value",
        known_covariates_names=panel.known,
        prediction_length=panel.horizon,
        freq=frequency(past),
        eval_metric="MASE",
        eval_metric_seasonal_period=panel.season,
        path="ag",
        verbosity=0,
    )
    history, coming = (
        TimeSeriesDataFrame.from_data_frame(rows, "series", "time") for rows in (past, future)
    )
    predictor.fit(history, presets=preset, time_limit=budget)
    known = coming[panel.known] if panel.known else None
    forecasts = predictor.predict(history, known).sort_index()
    return pd.DataFrame({"prediction": forecasts["0.5"].to_numpy()}), {}


def sweepwright(panel, past, future, budget, variant):
    """`default` is told no metric and no season, and `chronos` has that extra named too."""
    import sweepwright
    from sweepwright.tasks.forecasting.starts import DEFAULTS

    forecast = {"time": "time", "series": "series", "horizon": panel.horizon, "known": panel.known}
    pipeline = {"forecast": forecast, "tracking": {"enabled": False}}
    if variant != "default":
        pipeline["search"] = {"metric": "mase"}
        forecast["season"] = panel.season
    if variant == "chronos":
        pipeline["algorithms"] = [*DEFAULTS, "chronos"]
    past.to_csv("past.csv", index=False)
    result = sweepwright.tune(pipeline, data="past.csv", target="value", time=budget, out="run")
    keys = ("metric", "estimate", "trials", "failures", "members")
    figures = {key: result.summary[key] for key in keys} | {"seconds": result.summary["elapsed_s"]}
    return result.model.predict_frame(future.drop(columns="value")), figures


SYSTEMS = {system.__name__: system for system in (chronos, statsforecast, autogluon, sweepwright)}


def main(folder, name, system, budget):
    (panel,) = read_panels(folder, [name])
    past, future = panel.split()
    family, _, variant = system.partition("/")
    started = time.perf_counter()
    answers, figures = SYSTEMS[family](panel, past, future, float(budget), variant)
    figures = {"seconds": time.perf_counter() - started} | figures
    figures["mase"] = panel.mase(past, future, answers.prediction)
    figures["total"] = float(answers.prediction.sum() / future.value.sum())
    if "lower" in answers:
        is_covered = future.value.between(answers.lower, answers.upper)
        figures["coverage"] = float(is_covered.mean())
        flags = [column for column in panel.known if set(future[column]) == {0, 1}]
        figures["coverage_if"] = {c: float(is_covered[future[c] == 1].mean()) for c in flags}
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
