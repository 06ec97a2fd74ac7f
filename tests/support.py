"""Tables, commands and servers that several test files use."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest

import sweepwright
from sweepwright.config.loading import load_pipeline
from sweepwright.config.pipeline import Reading
from sweepwright.core.task_type import TaskType
from sweepwright.data import delimited, files
from sweepwright.data.tables import Table
from sweepwright.export.predictions import predictions
from sweepwright.tasks.registry import FOLDERS, task_module
from sweepwright.tasks.shared.preparing import profile_for_task, read_for_task
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.objective import run_job

PROJECT = Path(__file__).parents[1]
HOUSES = PROJECT / "pipelines" / "data" / "houses.csv"
COMMAND = [sys.executable, "-m", "sweepwright"]
UNTRACKED = {"tracking.enabled": False}
MARKUP = '<img src=x onerror="alert(1)"> $x^{$'


def mixed_table(rows=300, seed=0):
    """Every kind of column, with missing values, and a target for each task."""
    generator = np.random.default_rng(seed)
    size = generator.lognormal(3, 0.5, rows)
    colour = generator.choice(["red", "green", "blue", "NA"], rows)
    postcode = generator.integers(0, 25, rows)
    happy = generator.random(rows) < 0.5
    signal = (
        2 * np.log(size)
        + (colour == "red")
        + 0.05 * postcode
        + happy
        + generator.normal(0, 0.4, rows)
    )
    filler = np.array(["the", "order", "came", "on", "Monday,", "with", "a", "box", "and", "note."])
    return pd.DataFrame(
        {
            "size": np.where(generator.random(rows) < 0.1, np.nan, size.round(2)),
            "count": generator.integers(0, 9, rows),
            "colour": colour,
            "postcode": [f"{code:05}" for code in postcode],
            "day": (
                pd.Timestamp("2024-01-01") + pd.to_timedelta(generator.integers(0, 700, rows), "D")
            ).strftime("%Y-%m-%d"),
            "review": [
                " ".join([*generator.choice(filler, 5), "great" if good else "awful"])
                for good in happy
            ],
            "amount": np.exp(signal / 2).round(3),
            "bought": np.where(signal > np.quantile(signal, 0.6), "yes", "no"),
            "grade": np.array(["low", "mid", "top"])[
                np.digitize(signal, np.quantile(signal, [0.3, 0.7]))
            ],
        }
    )


TARGETS = {"regression": "amount", "binary": "bought", "multiclass": "grade"}


def table_for(task, rows=300, seed=0):
    return mixed_table(rows, seed).drop(
        columns=[name for name in TARGETS.values() if name != TARGETS[task]]
    )


def dataset(frame, target, **sections):
    pipeline = load_pipeline(sections, {"data": {"target": target}})
    profile = profile_for_task(Table.of(frame, pipeline.data), pipeline)
    return task_module(pipeline.stated_task, "dataset").prepare(profile, pipeline)


def sweep(folder, frame, target, pipeline=None, tracked=False, **options):
    """Runs `tune` on a frame, into `folder / "run"`."""
    folder.mkdir(exist_ok=True)
    frame.to_csv(folder / "table.csv", index=False)
    overrides = {"tracking.uri": f"sqlite:///{folder}/mlflow.db"} if tracked else UNTRACKED
    options = {"trials": 3, "workers": 1, "overrides": overrides} | options
    return sweepwright.tune(
        pipeline, data=folder / "table.csv", target=target, out=folder / "run", **options
    )


def predicted(model, path="new.csv", keep=(), notes=None, reasons=0, **reading):
    """What `sweepwright predict` would write."""
    tell = (notes if notes is not None else []).append
    chunks = predictions(model, Path(path), Reading(**reading), list(keep), None, tell, reasons)
    return pd.concat(chunks, ignore_index=True)


def profiled_file(content, name="t.csv", **data):
    """Reads a file for training. `content` is its text or bytes, a frame, or None if it exists."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    pipeline = load_pipeline({"data": {"path": name} | data})
    return profile_for_task(read_for_task(pipeline), pipeline)


def contents(profile):
    return {
        name: column.categories.spellings_by_code[column.values].tolist()
        if column.categories
        else (column.cells if column.values is None else column.values).tolist()
        for name, column in profile.columns.items()
    }


def in_small_blocks(monkeypatch, characters=1000):
    """Makes a short file take the ways that a long one does."""
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", characters)
    monkeypatch.setattr(delimited, "CHARACTERS_A_COLUMN", 1)
    monkeypatch.setattr(files, "JSON_CHUNK_ROWS", 40)


def command(*arguments, code=0):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300
    )
    assert result.returncode == code, result.stderr
    assert "Traceback" not in result.stderr
    return result


def call(*arguments):
    """Runs a command in this process, which spares its start. Returns what it printed."""
    from typer.testing import CliRunner

    from sweepwright.cli.commands import app

    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def call_json(*arguments):
    return json.loads(call(*arguments, "--json").stdout)


def command_json(*arguments):
    return json.loads(command(*arguments, "--json").stdout)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)


def answers(url):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(url).status_code == 200
    return False


def kill_family(process):
    with contextlib.suppress(psutil.Error):
        for member in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.Error):
                member.kill()
    process.wait()


@contextlib.contextmanager
def running(arguments, **options):
    process = psutil.Popen([str(argument) for argument in arguments], **options)
    try:
        yield process
    finally:
        kill_family(process)


@contextlib.contextmanager
def serving(*arguments, port=None, **options):
    """Starts a command that takes --port, and yields its address once it is healthy."""
    port = port or free_port()
    with running([*arguments, "--port", port], stdout=subprocess.DEVNULL, **options) as process:
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: process.poll() is not None or answers(f"{url}/health"))
        assert process.poll() is None
        yield url


def program(name):
    path = shutil.which(name)
    if path is None and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    assert path
    return path


def finished_trials(run):
    log = Path(run) / "trials.jsonl"
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def without_seconds(leaderboard):
    return [{key: value for key, value in row.items() if key != "seconds"} for row in leaderboard]


def run_here(task):
    """Runs a task's jobs in the test's own process."""
    return lambda jobs: {job.key: run_job(task.objective, job) for job in jobs}


def child_runs(uri, parent_id):
    from mlflow import MlflowClient

    client = MlflowClient(uri)
    found = client.search_runs(
        [client.get_run(parent_id).info.experiment_id], f"tags.mlflow.parentRunId = '{parent_id}'"
    )
    return sorted(found, key=lambda run: int(run.data.tags["sweepwright.trial"]))


def assert_late_but_whole(folder, pipeline, trials=None):
    """A minute passes with no work done before a sweep starts, as when others have the cores."""
    days = pd.date_range("2024-01-01", periods=100)
    frame = pd.DataFrame({"day": days, "y": np.random.default_rng(0).normal(days.day_of_week)})
    budget = Budget(started=time.monotonic() - 60)
    result = sweep(folder, frame, "y", pipeline, time=19, trials=trials, budget=budget)
    assert result.summary["status"] == "finished"
    assert result.summary["trials"] == {"complete": 1, "pruned": 0, "failed": 0}
    assert "budget of 19 s to finish a first model" in result.summary["late"]
    assert "the machine was busy" in result.summary["late"]
    assert sweepwright.load(result.path)


def has_its_task(text):
    """Whether a pipeline, a page or a run is about no task that was taken out of the registry."""
    removed = {task.value for task in TaskType} - FOLDERS.keys()
    return not any(task.removesuffix("ing") in text.lower() for task in removed)
