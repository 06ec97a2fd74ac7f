"""The deadline holds against a slow fit, and gives way to a busy machine."""

import contextlib
from pathlib import Path

import pandas as pd
import psutil
import pytest
from support import HOUSES, assert_late_but_whole, sweep

from sweepwright.core.clock import Clock
from sweepwright.core.errors import InputError
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.callback import Callback

BUDGET = 19


class SimulatedTime(Clock, Callback):
    """Passes only while a fit hangs, after a start-up of 3 s of which 1 s was spent waiting."""

    def __init__(self):
        self.time, self.worked = 100.0, 0.0

    def now(self):
        return self.time

    def processor_seconds(self):
        return self.worked

    def message(self, text):
        if text.startswith("Run folder"):
            self.time, self.worked = self.time + 3, self.worked + 2

    def tick(self, progress):
        for file in Path().glob("*.waiting"):
            with contextlib.suppress(psutil.NoSuchProcess):
                if psutil.Process(int(file.read_text())).status() != psutil.STATUS_ZOMBIE:
                    self.time += 0.5

    @property
    def elapsed(self):
        return self.time - 100

    def sweep(self, folder, gates):
        pipeline = {"algorithms": {"mine": {"class": "slow_models.Gated", "gate": gates}}}
        options = {"time": BUDGET, "trials": None, "budget": Budget(clock=self), "callback": self}
        return sweep(folder, pd.read_csv(HOUSES), "price", pipeline, search="grid", **options)


@pytest.fixture
def simulated():
    return SimulatedTime()


def test_a_fit_that_will_not_stop_ends_with_the_budget_and_a_message(tmp_path, simulated):
    with pytest.raises(InputError, match=r"too short for any model.*at least \d+ s"):
        simulated.sweep(tmp_path, ["never", "nor_this"])
    assert BUDGET - 3 <= simulated.elapsed <= BUDGET


def test_hanging_fits_in_every_slot_still_leave_a_model_by_the_deadline(tmp_path, simulated):
    summary = simulated.sweep(tmp_path, ["never", None]).summary
    assert summary["trials"] == {"complete": 1, "pruned": 0, "failed": 1}
    assert BUDGET / 2 <= simulated.elapsed <= BUDGET
    assert summary["late"] is None


@pytest.mark.parametrize("trials", [None, 50])
def test_a_machine_that_held_the_sweep_past_its_budget_still_gives_a_model(tmp_path, trials):
    assert_late_but_whole(tmp_path, None, trials)


def test_a_first_trial_that_others_crowd_out_is_finished(tmp_path):
    pipeline = {
        "algorithms": {"mine": {"class": "slow_models.Starved"}},
        "validation": {"folds": 2},
    }
    summary = sweep(tmp_path, pd.read_csv(HOUSES), "price", pipeline, time=3, trials=1).summary
    assert summary["trials"]["complete"] == 1
    assert "the machine was busy" in summary["late"]


def test_a_table_whose_reading_alone_is_too_much_gets_a_message(tmp_path):
    with pytest.raises(InputError, match=r"too short for any model.*at least \d+ s"):
        sweep(tmp_path, pd.read_csv(HOUSES), "price", time=1e-5)
