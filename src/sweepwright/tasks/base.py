"""What a task is given to run its sweep with, and what it hands back. It knows no table."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from sweepwright.core.clock import too_little_time
from sweepwright.core.errors import InputError
from sweepwright.core.trial import State, Trial
from sweepwright.ensemble.keeper import Checkpoints
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.scheduler import Scheduler
from sweepwright.tuning.study import Study


@dataclass(frozen=True)
class Conclusion:
    """A sweep's `model`, its `summary`, and the `evidence` that its report draws."""

    model: Any
    summary: dict[str, Any]
    evidence: dict[str, Any]


@dataclass(frozen=True)
class Runtime:
    """Where a sweep runs and for how long, who hears of it, and its trials before a resume.

    `on_rehearsal` is given a model of about the final size in mid-search, to time its own work by.
    `trials_folder` is where trials may keep files of their own.
    """

    dispatcher: Dispatcher
    callback: Callback = field(default_factory=Callback)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    earlier: Sequence[Trial] = ()
    on_rehearsal: Callable[[Conclusion], None] = lambda conclusion: None
    trials_folder: Path | None = None

    def optimize(self, study: Study) -> None:
        """Runs the study's trials. If none is complete, it raises an error that says why."""
        study.restore(self.earlier)
        scheduler = Scheduler(study, self.dispatcher)
        scheduler.run()
        if not self.dispatcher.budget.has_result:
            raise self._failure(study, bool(scheduler.open_trials))
        if scheduler.has_ended_early:
            self.callback.message(
                "The search ends early, since further trials had nothing real to gain."
            )
        if lost := self.dispatcher.executor.lost:
            self.callback.message(f"{lost}. `sweepwright resume RUN` then runs the other trials.")

    def summary(self, study: Study) -> dict[str, Any]:
        """The keys that the summary of every task has."""
        budget = self.dispatcher.budget
        return {
            "status": "interrupted" if self.dispatcher.is_interrupted else "finished",
            "late": budget.overtime.explanation(),
            "metric": study.scoring.metric_name,
            "higher_is_better": study.scoring.higher_is_better,
            "trials": {state: study.states[state] for state in get_args(State)},
            "failures": dict(study.failures.most_common(5)),
            "elapsed_s": round(budget.elapsed, 2),
            "earlier_s": round(budget.earlier_seconds, 2),
            "ended_at": time.time(),
            "mlflow_run_id": None,
        }

    def _failure(self, study: Study, has_open_trials: bool) -> BaseException:
        budget, executor = self.dispatcher.budget, self.dispatcher.executor
        if budget.stop.is_set():
            return KeyboardInterrupt()
        if executor.lost:
            return ConnectionError(executor.lost)
        if not executor.has_workers:
            return InputError(
                "The Dask cluster has no workers, so there is no result. "
                "Start some with `dask worker`, or give them more time to join."
            )
        commonest = study.failures.most_common(5)
        reasons = "".join(f"\n  {count} × {reason}" for reason, count in commonest)
        if study.failures and (not has_open_trials or study.failures.total() > 2):
            return InputError(f"Every trial failed, so there is no result. The reasons:{reasons}")
        # A first trial is at least as slow as what was seen of it, and start-up may be slower.
        first_trial = self.dispatcher.slowest * study.scoring.steps / executor.slots
        needed = budget.elapsed + budget.overtime.start_up + first_trial + budget.reserved
        return too_little_time(budget.seconds, needed, reasons)
