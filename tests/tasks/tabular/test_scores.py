import html
import re

import numpy as np
import pandas as pd
import pytest
from support import sweep, table_for

from sweepwright import AutoClassifier, AutoRegressor

pytestmark = pytest.mark.usefixtures("in_process")


def test_on_noise_the_estimate_is_near_chance_although_the_best_trial_is_not():
    estimates, bests, verdicts = [], [], []
    for seed in range(4):
        generator = np.random.default_rng(seed)
        frame = pd.DataFrame(generator.normal(size=(200, 30))).assign(
            level=[f"L{n}" for n in generator.integers(80, size=200)]
        )
        model = AutoClassifier(trials=12, algorithms=["lightgbm", "decision_tree"], n_jobs=1).fit(
            frame, np.arange(200) % 2
        )
        estimates.append(model.summary_["estimate"]["value"])
        bests.append(model.leaderboard_[0]["score"])
        verdicts.append(model.summary_["beats_baseline"])
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.05)
    assert np.mean(bests) > np.mean(estimates)
    assert not any(verdicts)


def test_intervals_cover_and_are_wider_where_the_noise_is():
    generator = np.random.default_rng(0)
    x = generator.random((6000, 2))
    y = 5 * x[:, 0] + generator.normal(size=6000) * (0.2 + 2 * x[:, 1])
    bounds = (
        AutoRegressor(trials=2, n_jobs=1).fit(x[:2000], y[:2000]).predict_interval(x[2000:], 0.9)
    )
    assert np.mean((bounds[:, 0] <= y[2000:]) & (y[2000:] <= bounds[:, 1])) == pytest.approx(
        0.9, abs=0.025
    )
    widths = np.ptp(bounds, axis=1)
    assert widths[x[2000:, 1] > 0.8].mean() > 2 * widths[x[2000:, 1] < 0.2].mean()


def test_a_likely_group_gets_a_second_score_that_matches_splitting_by_it(tmp_path):
    generator = np.random.default_rng(0)
    person = np.repeat(np.arange(60), 8)
    traits = generator.normal(size=(60, 3))[person]
    frame = pd.DataFrame(
        {
            "person": [f"p{n}" for n in person],
            "a": traits[:, 0],
            "b": traits[:, 1],
            "y": traits[:, 2] + generator.normal(0, 0.1, 480),
        }
    )
    frame["a"] += generator.normal(0, 0.01, 480)
    result = sweep(tmp_path / "plain", frame, "y")
    plain = result.summary
    grouped = sweep(tmp_path / "grouped", frame, "y", {"validation": {"group": "person"}}).summary
    (other,) = plain["other_splits"]
    assert (
        plain["estimate"]["value"] < 0.4 < 0.7 < min(other["score"], grouped["estimate"]["value"])
    )
    assert not grouped["beats_baseline"]
    assert "That does not beat the baseline" in (tmp_path / "grouped/run/report.html").read_text()
    page = html.unescape((result.path / "report.html").read_text())
    headline = re.search("<strong>(.*?)</strong>", page)[1]
    assert headline.startswith("On new rows with a 'person' that is in this table, expect rmse of")
    said = [float(figure) for figure in re.findall(r"about (\d+\.\d+)", headline)]
    assert said == pytest.approx([plain["estimate"]["value"], other["score"]], 0.05)
    assert "On unseen values of 'person', expect about" in headline


def test_holdout_test_file_costs_and_time_split_together(tmp_path):
    table_for("binary", 200, seed=1).to_csv("test.csv", index=False)
    pipeline = {
        "data": {"test": "test.csv"},
        "validation": {"holdout": 0.2, "time": "day"},
        "costs": {"false_positive": 1, "false_negative": 9},
    }
    result = sweep(tmp_path, table_for("binary", 500), "bought", pipeline)
    summary = result.summary
    assert summary["rows"] + summary["holdout"]["rows"] == 500
    assert summary["holdout"]["rows"] == pytest.approx(100, abs=5)
    assert summary["threshold"] < 0.4
    test = pd.read_csv("test.csv", dtype=str, keep_default_na=False)
    predicted = result.model.predict(test)
    cost = ((predicted == "yes") & (test.bought == "no")).mean() + 9 * (
        (predicted == "no") & (test.bought == "yes")
    ).mean()
    assert summary["test"]["score"] == pytest.approx(cost)
