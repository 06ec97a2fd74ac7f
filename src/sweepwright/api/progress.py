"""Shows a sweep's progress: a live line in a notebook or a terminal, and plain lines elsewhere."""

import math
import sys
from collections.abc import Sequence
from typing import Any, Self

from sweepwright.core.clock import Timer
from sweepwright.core.figures import number
from sweepwright.core.terminal import printable, tell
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

            self._status.update(Text(_status_line(progress)))


class NotebookDisplay(Callback):
    """The callback that shows messages and one live line below a notebook's cell."""

    def __init__(self) -> None:
        self._line: Any = None
        self._pause = Timer(0)

    def message(self, text: str) -> None:
        """Prints a message."""
        print(text)

    def tick(self, progress: Progress) -> None:
        """Updates the live line twice a second, and at the last trial."""
        from IPython.display import Pretty, display

        if self._pause.expired or progress.finished == progress.planned:
            self._pause, line = Timer(0.5), Pretty(_status_line(progress))
            self._line = self._line or display(line, display_id=True)
            self._line.update(line)


def default_display() -> Callback:
    """Shows progress in a notebook, and nothing in a script."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return NotebookDisplay() if hasattr(shell, "kernel") else Callback()


def _status_line(progress: Progress) -> str:
    parts = []
    if not math.isinf(progress.seconds_left):
        parts.append(f"{max(progress.seconds_left, 0):.0f} s left")
    of_planned = f" of {progress.planned}" if progress.planned else ""
    parts.append(f"{progress.finished}{of_planned} trials")
    if best := progress.best:
        parts.append(f"best so far {number(best.score)} ({best.candidate.algorithm})")
    return " · ".join(parts)
