"""How the rest of the program hears of a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass

from sweepwright.core.trial import Trial
from sweepwright.tuning.objective import JobResult


@dataclass(frozen=True)
class Progress:
    """`planned` is None when time alone ends the sweep."""

    seconds_left: float
    finished: int
    planned: int | None
    best: Trial | None


class Callback:
    """Hears everything and does nothing. Subclasses take what they need."""

    def message(self, text: str) -> None:
        """A sentence for the user."""

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        """At once, with the result of each step that it took."""

    def trial_told(self, trial: Trial) -> None:
        """When the sampler hears of it: with a trial count, in the same order in every run."""

    def tick(self, progress: Progress) -> None:
        """Several times a second."""
