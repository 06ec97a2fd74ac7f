"""Kills a sweep at seeded random moments, and checks what `resume` makes of each."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

import generated

import sweepwright

TRIALS = 10
TUNE = [
    "tune",
    "--data",
    "t.csv",
    "--target",
    "y",
    "--trials",
    str(TRIALS),
    "--algorithms",
    "linear,decision_tree",
    "--set",
    "tracking.enabled=false",
]


def finished(run):
    log = run / "trials.jsonl"
    return log.read_text().split("\n")[:-1] if log.exists() else []


def kill_when(folder, run, condition, delay):
    process = subprocess.Popen(
        [*generated.COMMAND, *TUNE, "--out", run],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while not condition(run) and process.poll() is None:
        time.sleep(0.002)
    time.sleep(delay)
    process.kill()
    return process.wait() != 0


# A kill comes a random time, of up to these seconds, after one of these moments.
MOMENTS = {
    "searching": (lambda run: (run / "run.json").exists(), 1.5),
    "logging": (lambda run: len(finished(run)) >= TRIALS // 2, 0.3),
    "saving": (lambda run: any(run.glob(".draft-*/model")), 0.15),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kills", type=int, default=50)
generator, counts = random.Random(0), dict.fromkeys(MOMENTS, 0)
with tempfile.TemporaryDirectory() as scratch:
    folder, table = Path(scratch), generated.table(2000, 8)
    table.to_csv(folder / "t.csv", index=False)
    for number in range(parser.parse_args().kills):
        run, moment = folder / str(number), list(MOMENTS)[number % len(MOMENTS)]
        condition, longest = MOMENTS[moment]
        counts[moment] += kill_when(folder, run, condition, generator.uniform(0, longest))
        before = finished(run)
        model = sweepwright.resume(run).model
        after = finished(run)
        assert after[: len(before)] == before, f"kill {number} lost a trial"
        assert sorted(json.loads(line)["number"] for line in after) == list(range(TRIALS))
        assert model.score(table, table.y) > 0.6, f"kill {number} left a broken model"
print(f"Every resume ended with all trials and a working model. Killed while: {counts}")
