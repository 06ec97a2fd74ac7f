from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulation import simulate
from support import PROJECT, assert_late_but_whole, command, dataset, sweep

from sweepwright.config.loading import load_pipeline
from sweepwright.core.errors import InputError
from sweepwright.tasks.forecasting.task import DEFAULTS, STARTS, ForecastingTask
from sweepwright.tasks.shared.task import ALL_ROWS, TaskOptions
from sweepwright.tuning.objective import Job, run_job

SALES = {
    "task": "forecasting",
    "forecast": {"time": "month", "horizon": 12, "series": "store", "known": ["promotion"]},
}
SINGLE = {"task": "forecasting", "forecast": {"time": "t", "horizon": 5}}


@pytest.fixture
def sales():
    return pd.read_csv(PROJECT / "pipelines" / "data" / "sales.csv")


def task_for(frame, target, sections):
    return ForecastingTask(
        dataset(frame, target, **sections), load_pipeline(sections), TaskOptions()
    )


def test_unsorted_series_with_missing_times_are_forecast_better_than_by_the_last_season(
    tmp_path, sales
):
    past, future = sales[sales.month < "2025"], sales[sales.month >= "2025"]
    result = sweep(
        tmp_path,
        past.sample(frac=0.96, random_state=0).combine_first(past[past.month == "2024-12"]),
        "sales",
        SALES,
        trials=6,
    )
    future.drop(columns="sales").to_csv("future.csv", index=False)
    command("predict", result.path, "future.csv", "--out", "answers.csv")
    answers, truth = pd.read_csv("answers.csv"), future.sales.to_numpy()
    naive = past[past.month >= "2024"].sales.to_numpy()
    assert np.abs(answers.prediction - truth).mean() < 0.6 * np.abs(naive - truth).mean()
    assert ((answers.lower <= truth) & (truth <= answers.upper)).mean() > 0.75
    assert "History, back-tests and forecast of north" in Path("run/report.html").read_text()
    for change, message in (
        ({"month": "2024-06"}, "future times only"),
        ({"month": "2027-01"}, "forecast.horizon"),
        ({"store": "new"}, "no history"),
    ):
        with pytest.raises(InputError, match=message):
            result.model.predict(future.assign(**change))


@pytest.mark.parametrize("name", DEFAULTS)
def test_values_after_an_origin_do_not_reach_its_forecast(sales, name):
    sales = sales[~sales.month.isin(["2024-11", "2024-12"])]  # a gap that ends at the origin
    changed = sales.assign(sales=sales.sales.where(sales.month < "2025", sales.sales * 7 + 1))
    forecasts = []
    for table in (sales, changed):
        task = task_for(table, "sales", SALES)
        candidate = task.spaces[name].starting_from(
            next(start for start in STARTS if start.algorithm == name)
        )
        forecasts.append(run_job(task.objective, Job(0, candidate, 0)).output)
    assert forecasts[0].shape == (36, 1)
    np.testing.assert_array_equal(*forecasts)


def test_trees_follow_a_trend_past_what_they_saw(tmp_path):
    frame = pd.DataFrame(
        {
            "t": np.arange(200),
            "y": 10 + 3.0 * np.arange(200) + np.random.default_rng(0).normal(size=200),
        }
    )
    model = sweep(
        tmp_path, frame, "y", SINGLE, algorithms={"lightgbm": {"num_leaves": 8}}, trials=1
    ).model
    assert model.predict({"t": [204]})[0] == pytest.approx(622, abs=5)


@pytest.mark.parametrize(
    ("frequency", "season", "words"),
    [
        ("h", 24, "hourly"),
        ("D", 7, "daily"),
        ("B", 5, "on weekdays"),
        ("W", 52, "weekly"),
        ("ME", 12, "monthly"),
        ("QS", 4, "quarterly"),
    ],
)
def test_the_frequency_and_the_season_are_inferred(frequency, season, words):
    y = (
        np.sin(2 * np.pi * np.arange(260) / season)
        + np.arange(260) / 50
        + np.random.default_rng(0).normal(0, 0.2, 260)
    )
    frame = pd.DataFrame(
        {"t": pd.date_range("1990-01-01", periods=260, freq=frequency), "y": y}
    ).drop(index=[30, 31, 99])
    assert (
        f"{words}, a season of {season})"
        in task_for(frame.reset_index(drop=True), "y", SINGLE).validation
    )


def test_a_repeated_time_is_named(sales):
    with pytest.raises(InputError, match=r"2020-01-01 is repeated.*forecast\.series"):
        task_for(
            sales, "sales", {"task": "forecasting", "forecast": {"time": "month", "horizon": 3}}
        )


def test_a_late_sweep_still_gets_its_fit_on_the_latest_history(tmp_path):
    assert_late_but_whole(tmp_path, {"forecast": {"time": "day", "horizon": 3}})


def test_a_timed_sweep_keeps_time_back_for_that_fit(sales):
    run = simulate(sales, "sales", SALES | {"algorithms": ["seasonal_naive", "linear"]}, 30, 2.0)
    assert 20 < run.elapsed <= 30
    assert not run.summary["cut_short"]
    assert {job.trial for job in run.jobs if job.step == ALL_ROWS} == {
        member["trial"] for member in run.summary["members"]
    }
