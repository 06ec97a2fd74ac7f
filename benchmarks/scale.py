"""How busy the coordinator keeps 64 Dask slots, and whether 5,000 trials slow it or make it
grow."""

import argparse
import logging
import os
import tempfile
import time
from pathlib import Path

import generated
import psutil
import sleeper

import sweepwright
from sweepwright.tuning.callback import Callback


class Watch(Callback):
    def __init__(self):
        self.moments, self.megabytes = [], []

    def trial_finished(self, trial, results):
        self.moments.append(time.perf_counter())
        self.megabytes.append(psutil.Process().memory_info().rss / 2**20)


def watched(pipeline, **overrides):
    watch = Watch()
    sweepwright.tune(pipeline, data="t.csv", target="y", callback=watch, overrides=overrides)
    return watch


def busy_slots(slots=64, trials=640):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=slots // 2,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.ERROR,
    ) as cluster:
        moments = watched(
            sleeper.pipeline(1.0, trials=trials, dask=cluster.scheduler_address)
        ).moments
    # Without the first and last waves, in which the slots fill and drain.
    steady = moments[2 * slots : -slots]
    print(f"{slots} slots: {2 * (len(steady) - 1) / (steady[-1] - steady[0]) / slots:.1%} busy")


def long_sweep(trials=5000):
    watch = watched(sleeper.pipeline(0.0, trials=trials), **{"tracking.enabled": False})
    for end in range(1000, trials + 1, 1000):
        each = (watch.moments[end - 1] - watch.moments[end - 1000]) / 999
        print(f"Trials up to {end}: {1000 * each:.1f} ms each, {watch.megabytes[end - 1]:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["dask", "long"])
    part = parser.parse_args().part
    os.environ["PYTHONPATH"] = str(Path(__file__).parent.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        generated.table(200, 6, classes=0).to_csv("t.csv", index=False)
        (busy_slots if part == "dask" else long_sweep)()
