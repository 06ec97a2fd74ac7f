import errno
import json
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from support import (
    COMMAND,
    HOUSES,
    call_json,
    command,
    finished_trials,
    running,
    sweep,
    wait_until,
)

import sweepwright
from sweepwright.core.errors import InputError
from sweepwright.store import archive

# The sweeps that are stopped have real workers. What follows needs none.
pytestmark = pytest.mark.usefixtures("in_process")
TRIALS = 10
TUNE = [
    *COMMAND,
    "tune",
    "--data",
    HOUSES,
    "--target",
    "price",
    "--trials",
    TRIALS,
    "--out",
    "run",
    "--json",
    "--set",
    "tracking.enabled=false",
]
SLOW = [
    "--workers",
    2,
    "--set",
    "algorithms={mine: {class: slow_models.Held, nap: 0.04, shrink: {low: 1, high: 99}}}",
]


def assert_whole(earlier):
    summary = sweepwright.resume("run").summary
    trials = finished_trials("run")
    assert summary["status"] == "finished"
    assert trials[: len(earlier)] == earlier
    assert sorted(trial["number"] for trial in trials) == list(range(TRIALS))
    assert (
        len(sweepwright.load("run", trust=["slow_models.Held"]).predict(pd.read_csv(HOUSES))) == 600
    )


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("after", [2, TRIALS])
def test_after_kill_9_no_worker_lives_on_and_resume_repeats_no_trial(after):
    with running([*TUNE, *SLOW], stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: len(finished_trials("run")) >= after)
        workers = process.children(recursive=True)
        if after == TRIALS:
            time.sleep(0.2)  # into the saving of the model
        process.kill()
        wait_until(lambda: all(map(is_gone, workers)), 20)
    earlier = finished_trials("run")
    with Path("run/trials.jsonl").open("a") as log:
        log.write('{"number": 99, "torn')
    assert len([row for row in call_json("leaderboard", "run") if row["trial"] is not None]) == len(
        earlier
    )
    assert_whole(earlier)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_the_best_model_so_far(number):
    Path("hold").touch()  # so that the sweep cannot end before the signal
    with running([*TUNE, *SLOW], stdout=subprocess.PIPE) as process:
        wait_until(lambda: finished_trials("run"))
        process.suspend()
        assert "Another process" in command("resume", "run", code=2).stderr
        process.send_signal(number)
        process.resume()
        summary = json.loads(process.communicate()[0])
        assert (process.returncode, summary["status"]) == (130, "interrupted")
    assert Path("run/model/MLmodel").exists()
    if number == signal.SIGINT:  # both leave the same run, and resuming it is slow
        Path("hold").unlink()
        assert_whole(finished_trials("run"))


def test_a_full_disk_leaves_the_earlier_model_and_the_next_resume_extends_it(tmp_path, monkeypatch):
    houses = pd.read_csv(HOUSES)
    result = sweep(tmp_path, houses, "price", algorithms=["decision_tree"])
    before, dump = result.model.predict(houses), archive.dump

    def full(content, path, *rest):
        if path.name == "model.skops":
            path.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        dump(content, path, *rest)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(archive, "dump", full)
        sweepwright.resume(result.path, trials=40)
    assert (sweepwright.load(result.path).predict(houses) == before).all()
    assert sum(sweepwright.resume(result.path).summary["trials"].values()) == 43
    assert len(list((result.path / "checkpoints").glob("*.skops"))) <= 31


def test_resume_says_what_changed(tmp_path):
    source = tmp_path / "p.yaml"
    source.write_text("algorithms: {linear: {alpha: [1, 2, 3, 4]}}")
    run = sweep(tmp_path, pd.read_csv(HOUSES), "price", source, trials=1).path
    for path, old, new, message in (
        (source, "4]", "5]", "algorithms.linear.alpha was"),
        (run / "pipeline.yaml", "seed: 0", "seed: 1", "search.seed was 0 and is 1"),
        (tmp_path / "table.csv", "age", "years", "lost the column 'age'"),
    ):
        text = path.read_text()
        path.write_text(text.replace(old, new))
        with pytest.raises(InputError, match=message):
            sweepwright.resume(run, trials=1)
        path.write_text(text)
    source.write_text("algorithms: [knn]")
    assert sweepwright.resume(run, trials=1, as_started=True).summary["trials"]["complete"] == 2
