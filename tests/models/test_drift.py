"""Drift is found where it is, and not made up."""

import json

import numpy as np
import pandas as pd
import pytest
from support import MARKUP, call, table_for
from typer.testing import CliRunner

from sweepwright import AutoRegressor
from sweepwright.cli.commands import app


def rows_of(seed, count, width=3):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(count, width))).add_prefix("x")
    return frame.assign(
        spent=np.where(generator.random(count) < 0.9, 0, generator.lognormal(5, 1, count)),
        shop=[f"s{number}" for number in generator.integers(50, size=count)],
        street=[f"t{number}" for number in generator.zipf(1.3, count)],
        day=pd.Timestamp("2025-01-01") + pd.to_timedelta(generator.integers(300, size=count), "D"),
    )


def fitted(frame):
    return AutoRegressor(trials=1, algorithms=["linear"]).fit(frame, 3 * frame.x0 + frame.x1).model_


@pytest.mark.parametrize(("count", "width"), [(60, 3), (1000, 150), (30_000, 3)])
def test_like_rows_raise_no_alarm_however_many_or_wide(in_process, count, width):
    model = fitted(rows_of(0, 1000, width))
    alarms = [model.drift(rows_of(seed, count, width))["drifted"] for seed in range(1, 11)]
    assert not any(alarms)


def test_shifts_are_named_with_the_most_harmful_first(in_process):
    model, new = fitted(rows_of(0, 3000)), rows_of(1, 1000)
    later = new.assign(day=new.day + pd.Timedelta(days=400))
    assert not model.drift(later)["drifted"]
    shifted = later.assign(x0=new.x0 + 0.5, x2=new.x2 + 2, spent=new.spent - 1, street="new road")
    drifted = [column for column in model.drift(shifted)["columns"] if column["drifted"]]
    assert drifted[0]["name"] == "x0"
    changes = {column["name"]: column["change"] for column in drifted}
    assert changes.keys() == {"x0", "x2", "spent", "street"}
    assert changes["street"].startswith("a new category in 100% of the rows")


def test_the_command_checks_and_predict_says_it_in_one_line(runs):
    run, table = runs("binary").path, table_for("binary", 400, 1).rename(columns={"size": MARKUP})
    table.to_csv("like.csv", index=False)
    assert not json.loads(call("drift", run, "like.csv", "--check", "--json").stdout)["drifted"]
    assert "Drift" not in call("predict", run, "like.csv").stderr
    table.assign(colour="red", review="great").to_csv("new.csv", index=False)
    assert "'red' in 100% of the rows" in call("drift", run, "new.csv").stdout
    assert CliRunner().invoke(app, ["drift", str(run), "new.csv", "--check"]).exit_code == 3
    [line] = call("predict", run, "new.csv").stderr.splitlines()
    assert "'colour'" in line and "'review'" in line
