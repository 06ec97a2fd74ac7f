"""A fixture that runs a sweep's fits in the test's own process."""

import pytest

from sweepwright import estimators
from sweepwright.evaluation.executor import Executor
from sweepwright.evaluation.problem import run_unit
from sweepwright.runner import sweeps


class InProcess(Executor):
    """Spares each of many small sweeps the start of a worker."""

    slots = 1

    def load(self, problem):
        self.problem = problem

    def submit(self, unit):
        self._finished.put((unit, run_unit(self.problem, self.changed(unit))))

    def changed(self, unit):
        return unit

    def seconds_fitting(self, unit):
        return 0.0

    def abort(self, unit, reason):
        pass

    def close(self):
        pass


@pytest.fixture
def in_process(monkeypatch):
    """Returns the executor's class, for a test to change what its units are given."""
    for module in (estimators, sweeps):
        monkeypatch.setattr(module, "start_executor", lambda search: InProcess())
    return InProcess
