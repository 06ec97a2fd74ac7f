"""Local workers, and the limits on them."""

import sys

import pandas as pd
import psutil
from support import HOUSES, wait_until

from sweepwright import AutoRegressor
from sweepwright.tuning.executors import local

GIGABYTE = 2**30


def fitted(troubles, **limits):
    houses = pd.read_csv(HOUSES)
    return AutoRegressor(
        search="grid",
        algorithms={"mine": {"class": "own_models.Shrunk", "trouble": troubles}},
        n_jobs=1,
        pipeline={"search": limits, "validation": {"folds": 2}},
    ).fit(houses.drop(columns="price"), houses.price)


def reasons(model):
    return {row["params"]["trouble"]: row["reason"] for row in model.leaderboard_}


def behind_a_launcher(folder, monkeypatch, first=""):
    """As in a virtual environment on Windows, where python.exe starts the real one as its child."""
    launcher = folder / "python"
    launcher.write_text(f'#!/bin/sh\n{first}\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))


def is_worker_in(folder, process):
    info = process.info
    return info["cwd"] == str(folder) and "sweepwright.tuning.executors.worker" in (
        info["cmdline"] or []
    )


def test_a_fit_that_raises_crashes_or_hangs_costs_one_trial(tmp_path, monkeypatch):
    # The first worker takes longer to start than a fit may take, and that must not count.
    behind_a_launcher(tmp_path, monkeypatch, first="mkdir started && sleep 2")
    model = fitted(["raise", "crash", "hang", None], fit_time=2)
    assert model.summary_["trials"] == {"complete": 1, "pruned": 0, "failed": 3}
    given = reasons(model)
    assert "no luck" in given["raise"]
    assert "exit code 3" in given["crash"]
    assert "was killed after 2 s" in given["hang"]


def test_a_worker_s_children_count_towards_the_memory_and_are_killed_with_it(tmp_path, monkeypatch):
    behind_a_launcher(tmp_path, monkeypatch)
    model = fitted(["hoard", None], memory=psutil.Process().memory_info().rss + GIGABYTE)
    assert model.summary_["trials"] == {"complete": 1, "pruned": 0, "failed": 1}
    assert "out of memory" in reasons(model)["hoard"]
    wait_until(
        lambda: not any(is_worker_in(tmp_path, p) for p in psutil.process_iter(["cwd", "cmdline"]))
    )


def test_fits_that_do_not_wait_for_the_workers_give_the_same_model(monkeypatch):
    houses = pd.read_csv(HOUSES)
    y, run_job, ran_here, answers = houses.pop("price"), local.run_job, [], []
    monkeypatch.setattr(local, "run_job", lambda *both: ran_here.append(1) or run_job(*both))
    monkeypatch.setattr(local, "QUICK_SECONDS", 60)
    for light_cells in (10**6, 0):
        monkeypatch.setattr("sweepwright.tasks.tabular.objective.LIGHT_CELLS", light_cells)
        ran_here.clear()
        answers.append(AutoRegressor(trials=2, n_jobs=1).fit(houses, y).predict(houses).tolist())
        assert bool(ran_here) == bool(light_cells)
    assert answers[0] == answers[1]
