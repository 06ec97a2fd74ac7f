"""Shows the first failure of the user's code, and ends a sweep that can only fail."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sweepwright.config.tuned.search import SAMPLING
from sweepwright.core.errors import InputError
from sweepwright.core.trial import Trial
from sweepwright.tasks.base import Runtime
from sweepwright.tuning.callback import Callback, Progress
from sweepwright.tuning.objective import JobResult
from sweepwright.tuning.parameters import Parameters


class FailureWatch(Callback):
    """Raises `InputError` from `tick`, by which time the trials are in the run's log."""

    def __init__(self, parameters: Parameters, runtime: Runtime) -> None:
        self._parameters, self._runtime = parameters, runtime
        self._failed: list[Trial] = []

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        """Tells of the first failure, with its traceback."""
        if trial.state != "failed":
            return
        self._failed.append(replace(trial, curve=[]))
        if len(self._failed) == 1 and not trial.details.get("is_setup_error"):
            lines = [f"Trial {trial.number} failed: {trial.reason}", trial.details.get("output")]
            self._runtime.callback.message("\n".join(filter(None, [*lines, self._files(trial)])))

    def tick(self, progress: Progress) -> None:
        """Once any trial is complete, the code works, and failures are the points' own."""
        if self._runtime.dispatcher.budget.has_result or not self._failed:
            return
        for trial in self._failed:
            if trial.details.get("is_setup_error"):
                name = trial.candidate.algorithm
                raise InputError(f"{name} gives no score: {trial.reason}. {self._files(trial)}")
        if self._have_failed_alike():
            first = self._failed[0]
            raise InputError(
                f"The first {len(self._failed)} trials all failed alike, so the sweep stops: "
                f"{first.reason}. Mend that, and start it again. {self._files(first)}"
            )

    def _have_failed_alike(self) -> bool:
        failed = self._failed
        # Much of a wide range of learning rates may diverge, so that takes more to be sure of.
        have_diverged = all(trial.details.get("has_diverged") for trial in failed)
        if len(failed) < SAMPLING.failures_alike * (3 if have_diverged else 1):
            return False
        if len({_kind_of(trial.reason or "") for trial in failed}) > 1:
            return False
        # A value that all of them share may be the cause, as at the start of a grid.
        unconditional = self._parameters.searched.keys() - self._parameters.conditions.keys()
        values = (
            {repr(trial.candidate.params[name]) for trial in failed} for name in unconditional
        )
        return all(len(tried) > 1 for tried in values)

    def _files(self, trial: Trial) -> str:
        folder = self._runtime.trials_folder
        return f"Its output is in {folder / str(trial.number)}." if folder else ""


def _kind_of(reason: str) -> str:
    """The line that raised it, or else its words without their numbers."""
    place = re.search(r"\([^()]+, line \d+\)$", reason)
    return place[0] if place else re.sub(r"\d+", "", reason)
