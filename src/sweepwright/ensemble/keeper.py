"""Follows a study, and keeps the model library and its checkpoints up to date."""

from collections.abc import Iterable, Sequence

from sweepwright.core.trial import Trial
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.objective import JobResult


class Checkpoints:
    """Where trials' models and predictions are kept for a resume. This base keeps nothing."""

    def load(self, trials: Iterable[Trial]) -> list[TrialResult]:
        """What is kept of these trials."""
        return []

    def save(self, entry: TrialResult) -> None:
        """Keeps a complete trial's predictions and fold models."""

    def release(self, models: list[int], predictions: list[int]) -> None:
        """Lets go of these trials' fold models and predictions, which can no longer matter."""

    def seconds_to_write(self, model_bytes: int) -> float:
        """How long storing models of that size would take."""
        return 0.0


class LibraryKeeper(Callback):
    """A callback that keeps the model library and its checkpoints up to date.

    A trial is checkpointed as it finishes, and enters the library when the sampler is told.
    """

    def __init__(self, library: ModelLibrary, checkpoints: Checkpoints) -> None:
        self._library, self._checkpoints = library, checkpoints
        self._waiting: dict[int, TrialResult] = {}

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        """Checkpoints a complete trial."""
        if trial.state == "complete":
            entry = TrialResult.of(trial, results)
            self._waiting[trial.number] = entry
            self._checkpoints.save(entry)

    def trial_told(self, trial: Trial) -> None:
        """Adds a complete trial to the model library."""
        if entry := self._waiting.pop(trial.number, None):
            self.add(entry)

    def add(self, *entries: TrialResult) -> None:
        """Adds to the library, and lets go of the checkpoints that it has no more use for."""
        self._checkpoints.release(*self._library.add(*entries))
