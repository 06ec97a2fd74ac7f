import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulation import simulate
from support import PROJECT, assert_late_but_whole, command, sweep

from sweepwright.core.errors import InputError
from sweepwright.store import archive
from sweepwright.tasks.shared.task import ALL_ROWS

SALES = {
    "task": "forecasting",
    "forecast": {"time": "month", "horizon": 12, "series": "store", "known": ["promotion"]},
}


@pytest.fixture
def sales():
    return pd.read_csv(PROJECT / "pipelines" / "data" / "sales.csv")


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
    report = Path("run/report.html").read_text()
    for words in ("forecast of the total", "forecast of north", "bias by step", "bias by series"):
        assert words in report
    whole = command("predict", result.path, "--history", "table.csv")
    assert whole.stdout.splitlines()[0] == "store,month,prediction,lower,upper"
    assert (
        whole.stdout.splitlines()[1].split(",")[1] == "2025-01-01" and "'promotion'" in whole.stderr
    )
    ahead = pd.read_csv(io.StringIO(whole.stdout))
    for series in archive.load(Path("run/evidence.skops"))["series"]:
        rows = ahead[ahead.store == series["name"]] if series["name"] else ahead
        np.testing.assert_allclose(series["prediction"], rows.groupby("month").prediction.sum())
    for change, message in (
        ({"month": "2024-06"}, "future times only"),
        ({"month": "2027-01"}, "forecast.horizon"),
        ({"store": "new"}, "no history"),
    ):
        with pytest.raises(InputError, match=message):
            result.model.predict(future.assign(**change))


def test_a_late_sweep_still_gets_its_fit_on_the_latest_history(tmp_path):
    assert_late_but_whole(tmp_path, {"forecast": {"time": "day", "horizon": 3}})


def test_a_timed_sweep_keeps_time_back_for_that_fit(sales):
    run = simulate(sales, "sales", SALES | {"algorithms": ["seasonal_naive", "linear"]}, 30, 2.0)
    assert 20 < run.elapsed <= 30
    assert not run.summary["cut_short"]
    assert {job.trial for job in run.jobs if job.step == ALL_ROWS} == {
        member["trial"] for member in run.summary["members"]
    }
