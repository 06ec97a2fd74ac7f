"""How the rest of the program hears of a sweep."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sweepwright.core.results import Trial

if TYPE_CHECKING:
    from sweepwright.ensemble.library import TrialResult


@dataclass(frozen=True)
class Progress:
    seconds_left: float
    finished: int
    planned: int | None
    best: Trial | None


class Listener:
    """Hears everything and does nothing. Subclasses take what they need."""

    def message(self, text: str) -> None: ...

    def trial_finished(self, trial: Trial, entry: "TrialResult | None") -> None: ...

    def refitted(self, entry: "TrialResult") -> None:
        """An earlier trial has new models and predictions."""

    def released(self, models: list[int], predictions: list[int]) -> None:
        """These trials' fold models and predictions can no longer matter."""

    def tick(self, progress: Progress) -> None: ...

    def seconds_needed(self) -> float:
        """The time to keep back from the search, for this listener's work at the end."""
        return 0.0

    def seconds_to_save(self, model_bytes: int) -> float:
        return 0.0
