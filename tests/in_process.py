"""A fixture that runs a sweep's fits in the test's own process."""

import pytest

from sweepwright.api import estimators, search_cv, starting
from sweepwright.tuning.executors.base import Executor
from sweepwright.tuning.objective import run_job


class InProcess(Executor):
    """Spares each of many small sweeps the start of a worker."""

    slots = 1

    def load(self, objective):
        self.objective = objective

    def submit(self, job):
        self._finished.put((job, run_job(self.objective, self.changed(job))))

    def changed(self, job):
        return job

    def seconds_running(self, job):
        return 0.0

    def abort(self, job, reason):
        pass

    def close(self):
        pass


@pytest.fixture
def in_process(monkeypatch):
    """Returns the executor's class, for a test to change what its jobs are given."""
    for module in (estimators, search_cv, starting):
        monkeypatch.setattr(module, "start_executor", lambda *arguments, **options: InProcess())
    return InProcess
