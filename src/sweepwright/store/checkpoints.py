"""Writes each finished trial to the run folder, so that a sweep can be resumed."""

import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.clock import Cost
from sweepwright.core.files import drafted, reading
from sweepwright.core.trial import Trial
from sweepwright.ensemble.keeper import Checkpoints
from sweepwright.ensemble.library import TrialResult
from sweepwright.store import archive
from sweepwright.store.run import RunFolder
from sweepwright.tuning.objective import JobResult

_FIX = "Delete it, and the sweep goes on without that trial's models."


class Checkpointer(Checkpoints):
    """Saves finished trials to the run folder, from a background thread.

    It writes in order: a trial's models, then its line in the log, and only then calls
    `on_saved`. So whatever is shown or tracked as finished survives a kill.
    """

    def __init__(self, run: RunFolder, trust: Sequence[str]) -> None:
        self._run, self._trust = run, trust
        self._writes: queue.Queue[Callable[[], None] | None] = queue.Queue()
        self._error: Exception | None = None
        self._by_write, self._by_byte = Cost(), Cost()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def load(self, trials: Iterable[Trial]) -> list[TrialResult]:
        """Returns the stored predictions and fold models of the complete trials.

        The list is empty unless some have their models, since no winner could come of the rest.
        """
        complete = (trial for trial in trials if trial.state == "complete")
        entries = list(filter(None, map(self._load, complete)))
        return entries if any(entry.folds for entry in entries) else []

    def save(self, entry: TrialResult) -> None:
        """Queues the trial's predictions and fold models."""
        self._writes.put(partial(self._save, entry))

    def log(self, trial: Trial, on_saved: Callable[[], None]) -> None:
        """Queues the trial's line."""
        self._writes.put(partial(self._run.append, trial))
        self._writes.put(on_saved)

    def release(self, models: list[int], predictions: list[int]) -> None:
        """Queues the deletion of the models and predictions of the trials with these numbers."""
        paths = [_models_file(self._run, number) for number in models]
        paths += [_predictions_file(self._run, number) for number in predictions]
        for path in paths:
            self._writes.put(partial(path.unlink, missing_ok=True))

    def seconds_to_write(self, model_bytes: int) -> float:
        """How long storing models of that size would take."""
        # Small files are mostly overhead, so their rate says nothing of more than was written.
        return min(self._by_byte.of(model_bytes), self._by_byte.seconds)

    def seconds_needed(self) -> float:
        """The estimated time to finish the queued writes."""
        return self._by_write.of(self._writes.unfinished_tasks)

    def check(self) -> None:
        """Raises the error of a write that has failed."""
        if self._error is not None:
            raise self._error

    def flush(self) -> None:
        """Waits for the writes."""
        self._writes.join()
        self.check()

    def close(self) -> None:
        """Ends the thread, after the writes."""
        self._writes.put(None)
        self._thread.join()

    def _work(self) -> None:
        while (write := self._writes.get()) is not None:
            try:
                if self._error is None:
                    with self._by_write.measure():
                        write()
            except Exception as error:
                self._error = error
            finally:
                self._writes.task_done()

    def _save(self, entry: TrialResult) -> None:
        with drafted(_predictions_file(self._run, entry.trial.number)) as draft:
            np.save(draft, entry.predictions)
        if (folds := entry.folds) is not None:
            with self._by_byte.measure(entry.size):
                content = [(fold.opened_artifact(), fold.cost) for fold in folds]
                archive.dump(content, _models_file(self._run, entry.trial.number))

    def _load(self, trial: Trial) -> TrialResult | None:
        if (predictions := read_predictions(self._run, trial.number)) is None:
            return None
        if not (path := _models_file(self._run, trial.number)).exists():
            return TrialResult(trial, predictions, None)
        with reading(path, _FIX):
            archive.read_stamp(path)
        stored = archive.load(path, self._trust)
        folds = [JobResult(artifact=model, cost=cost) for model, cost in stored]
        return TrialResult(trial, predictions, folds)


def read_predictions(run: RunFolder, number: int) -> Array | None:
    """A trial's out-of-fold predictions, if they are kept."""
    path = _predictions_file(run, number)
    with reading(path, _FIX):
        return np.load(path, allow_pickle=False) if path.exists() else None


def _models_file(run: RunFolder, number: int) -> Path:
    return run.checkpoints / f"{number}.skops"


def _predictions_file(run: RunFolder, number: int) -> Path:
    return run.checkpoints / f"{number}.npy"
