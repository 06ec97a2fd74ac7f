"""Local workers, and the limits on them."""

import sys

import pandas as pd
import psutil
import pytest
from support import HOUSES, wait_until

from sweepwright import AutoRegressor
from sweepwright.core import machine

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


CONTAINER = "0::/", {"memory.max": GIGABYTE, "cpu.max": "200000 100000"}
SYSTEMD = (
    "0::/batch.slice/tune.service",
    {
        "batch.slice/memory.high": GIGABYTE,
        "batch.slice/cpu.max": "max 100000",
        "batch.slice/tune.service/memory.max": "max",
        "batch.slice/tune.service/cpu.max": "150000 100000",
        "other.slice/memory.max": 1,
    },
)
SLURM = (
    "4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/\n0::/",
    {
        "memory/slurm/job_7/memory.limit_in_bytes": GIGABYTE,
        "memory/slurm/job_7/step_0/memory.limit_in_bytes": 2**63 - 4096,
        "cpu/slurm/cpu.cfs_quota_us": 200000,
        "cpu/slurm/cpu.cfs_period_us": 100000,
        "cpu/slurm/job_7/cpu.cfs_quota_us": -1,
        "cpu/slurm/job_7/cpu.cfs_period_us": 100000,
    },
)
# It is told the host's name for its group, but sees that group as the root.
OLD_CONTAINER = (
    "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc",
    {
        "memory/memory.limit_in_bytes": GIGABYTE,
        "cpu/cpu.cfs_quota_us": 200000,
        "cpu/cpu.cfs_period_us": 100000,
    },
)


@pytest.mark.parametrize(("groups", "files"), [CONTAINER, SYSTEMD, SLURM, OLD_CONTAINER])
def test_the_limits_of_the_process_s_group_and_of_those_above_it_are_used(
    tmp_path, monkeypatch, groups, files
):
    for name, text in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    assert machine.memory_limit() == GIGABYTE
    assert machine.default_workers(GIGABYTE) == 1
    assert machine.default_workers(100 * GIGABYTE) == 2
