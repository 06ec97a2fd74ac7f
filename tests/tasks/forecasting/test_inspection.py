from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import mixed_table

from sweepwright.cli.starter import starter_pipeline
from sweepwright.config.loading import load_pipeline
from sweepwright.tasks.shared.preparing import inspect_table

DAYS = pd.date_range("2024-01-01", periods=120)


def inspected(table, target="y", **sections):
    table.to_csv("t.csv", index=False)
    pipeline = load_pipeline(sections, {"data": {"path": "t.csv", "target": target}})
    return pipeline, inspect_table(pipeline)


def shop_export():
    generator = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([DAYS, [11, 12], list("abc")], names=["day", "store", "sku"])
    columns = {"deal": generator.integers(0, 2, 720), "y": generator.poisson(0.7, 720) * 1.0}
    table = pd.DataFrame(columns, index).reset_index()
    return table.assign(y=table.y * generator.integers(1, 9, 720)).query("y > 0")


def test_init_writes_the_section_and_the_metric_for_a_shop_s_export():
    pipeline, found = inspected(shop_export())
    assert {"series", "absent", "metric"} <= {finding["kind"] for finding in found["findings"]}
    Path("pipeline.yaml").write_text(starter_pipeline(pipeline, found))
    written = load_pipeline(Path("pipeline.yaml")).with_task()
    forecast = written.forecast
    assert (forecast.time, set(forecast.series), forecast.horizon) == ("day", {"store", "sku"}, 28)
    assert (written.task, written.search.metric) == ("forecasting", "rmse")
    assert "forecast" not in inspected(shop_export(), task="regression")[1]


def test_a_date_and_its_time_of_day_are_recognised():
    hours = pd.date_range("2024-01-01", periods=300, freq="h")
    columns = {"Date": hours.date, "Time": hours.strftime("%H:%M"), "y": np.sin(hours.hour)}
    assert inspected(pd.DataFrame(columns))[1]["forecast"] == {
        "time": ["Date", "Time"],
        "horizon": 48,
    }


def test_what_would_stop_a_sweep_is_a_finding():
    table = shop_export()
    found = inspected(table, forecast={"time": "day", "horizon": 7, "series": "sku"})[1]
    assert any("is repeated" in finding["message"] for finding in found["findings"])


@pytest.mark.parametrize("is_daily", [False, True])
def test_a_table_to_regress_on_stays_one(is_daily):
    table = mixed_table(120)
    found = inspected(table.assign(day=DAYS) if is_daily else table, "amount")[1]
    assert (found["task"], "forecast" in found) == ("regression", False)
    assert is_daily == any(finding["kind"] == "series" for finding in found["findings"])
