"""Shows a sweep's progress: one live line on a terminal, and plain lines elsewhere."""

import math
import sys
from collections.abc import Sequence
from typing import Any, Self

from sweepwright.cli.output import printable, tell
from sweepwright.core.figures import number
from sweepwright.core.trial import Trial
from sweepwright.tuning.callback import Callback, Progress
from sweepwright.tuning.objective import JobResult


class Display(Callback):
    """The callback that shows progress on standard error. Use it as a context manager."""

    def __init__(self) -> None:
        self._status: Any = None
        if sys.stderr.isatty():
            from rich.console import Console

            self._status = Console(stderr=True, markup=False, highlight=False, emoji=False).status(
                "Starting"
            )

    def __enter__(self) -> Self:
        if self._status:
            self._status.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._status:
            self._status.stop()

    def message(self, text: str) -> None:
        """Prints a message, above the live line if there is one."""
        if self._status:
            self._status.console.print(printable(text, sys.stderr))
        else:
            tell(text)

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        """Prints a line for the trial, unless there is a live line."""
        if not self._status:
            step = f"epoch {trial.rounds}" if trial.curve else f"fold {len(trial.step_scores)}"
            endings = {"failed": trial.reason, "pruned": f"after {step}"}
            result = endings.get(trial.state, number(trial.score))
            tell(
                f"Trial {trial.number} {trial.candidate.algorithm}: {trial.state}, "
                f"{result} ({trial.seconds:.2f} s)"
            )

    def tick(self, progress: Progress) -> None:
        """Updates the live line with the time left, the trial count and the best score."""
        if self._status:
            from rich.text import Text

            parts = []
            if not math.isinf(progress.seconds_left):
                parts.append(f"{max(progress.seconds_left, 0):.0f} s left")
            of_planned = f" of {progress.planned}" if progress.planned else ""
            parts.append(f"{progress.finished}{of_planned} trials")
            if best := progress.best:
                parts.append(f"best so far {number(best.score)} ({best.candidate.algorithm})")
            self._status.update(Text(" · ".join(parts)))
