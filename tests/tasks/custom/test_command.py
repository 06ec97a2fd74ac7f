"""Sweeps of the user's own command."""

import contextlib
import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COMMAND, PROJECT, command, command_json, finished_trials, running, wait_until

import sweepwright
from sweepwright.tasks.custom.command import filled
from sweepwright.tasks.custom.lines import reported_values

# It starts a child that would stay, and a poor value of x would go on for an hour.
STUBBORN = """
sleep 3600 &
echo $$ $! >> pids
for epoch in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do
    echo "epoch $epoch loss=$(($1 * 1000 + 100 / epoch))"
    if [ $1 -ge $2 ] && [ $epoch = 15 ] && [ ! -e hurry ]; then sleep 3600; fi
done
"""


def pipeline_file(arguments, parameters, **search):
    tree = {
        "objective": {"command": arguments, "metric": "loss", "direction": "minimize"},
        "parameters": parameters,
        "search": {"workers": 1} | search,
        "tracking": {"enabled": False},
    }
    Path("p.yaml").write_text(json.dumps(tree))
    return "p.yaml"


def survivors():
    found = []
    for pid in Path("pids").read_text().split():
        with contextlib.suppress(psutil.Error):
            found += [pid] if psutil.Process(int(pid)).status() != "zombie" else []
    return found


def test_the_shipped_script_and_pipeline_run(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    pipeline = PROJECT / "pipelines" / "own_script.yaml"
    output = command("tune", pipeline, "--trials", 3, "--set", "tracking.enabled=false")
    assert re.search(r"Best settings: learning_rate=[\d.]+, width=\d+", output.stdout)
    script = PROJECT / "pipelines" / "code" / "sklearn_pipeline.py"
    assert b"ROC AUC 0.8" in subprocess.check_output([sys.executable, script])


def test_a_pruned_command_is_stopped_with_its_children():
    Path("train.sh").write_text(STUBBORN)
    pipeline = pipeline_file(
        "sh train.sh {x} 9", {"x": [1, 2, 3, 4, 5, 9]}, method="grid", prune=True
    )
    assert sweepwright.tune(pipeline, out="run").best_params == {"x": 1}
    assert finished_trials("run")[-1]["state"] == "pruned"
    wait_until(lambda: not survivors(), 10)


def test_a_kill_loses_no_finished_trial_and_leaves_no_process():
    Path("train.sh").write_text(STUBBORN)
    pipeline = pipeline_file("sh train.sh {x} 3", {"x": [1, 2, 3, 4]}, method="grid")
    with running([*COMMAND, "tune", pipeline, "--out", "run"]) as process:
        wait_until(
            lambda: len(finished_trials("run")) == 2 and len(Path("pids").read_text().split()) == 6
        )
        before = finished_trials("run")
        with Path("pids").open("a") as pids:
            print(*(child.pid for child in process.children(recursive=True)), file=pids)
        process.kill()
        wait_until(lambda: not survivors(), 20)
    Path("hurry").touch()
    assert command_json("resume", "run")["trials"]["complete"] == 4
    assert finished_trials("run")[:2] == before
    assert [trial["candidate"]["params"]["x"] for trial in finished_trials("run")] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("echo {xx}", "{xx}, which is no parameter. Did you mean 'x'"),
        ("echo loss=1", "never uses the parameter 'x'"),
        ("echo val_loss={x}", "never reported 'loss' (objective.metric). Did you mean 'val_loss'"),
        ("sh -c 'echo loss={x} >&2'", "print it to standard output"),
        ("no-such-program {x}", "cannot be run"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, words):
    pipeline = pipeline_file(arguments, {"x": [1, 2]})
    assert words in command("tune", pipeline, code=2).stderr


@given(st.text())
def test_a_value_stays_one_argument_whatever_it_holds(value):
    command = ["train", "--name", "{name}", "--unused", "{other}", "{{name}}", "--n={n}"]
    assert filled(command, {"name": value, "n": 3}) == ["train", "--name", value, "{name}", "--n=3"]


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ('{"epoch": 3, "loss": 0.31}', 0.31),
        ("Epoch 3/10 - val_loss: 0.5 - loss: 3.1e-1 - 12:30:01", 0.31),
        ("\x1b[32mloss\x1b[0m = -0.31,", -0.31),
        ("{'loss': tensor(0.31, grad_fn=x)}", 0.31),
        ("loss=inf", math.inf),
        ("train/loss=0.31 my_loss=2", None),
        ("loss: info follows", None),
    ],
)
def test_the_metric_is_found_in_a_line_as_programs_print_it(line, value):
    assert reported_values(line, "loss").get("loss") == value
