"""Writes each finished trial to the run folder, so that a sweep can be resumed."""

import queue
import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.files import drafted, reading
from sweepwright.core.results import Trial
from sweepwright.ensemble.library import TrialResult
from sweepwright.evaluation.problem import Outcome
from sweepwright.search.listener import Listener, Progress
from sweepwright.store import archive
from sweepwright.store.run import RunFolder

SECONDS_FOR_A_WRITE = 0.04
_FIX = "Delete it, and the sweep goes on without that trial's models."


class Checkpointer(Listener):
    """Writes in a thread, in order: a trial's models, then its line in the log, and only then
    calls `on_saved`. So whatever is shown or tracked as finished survives a kill."""

    def __init__(self, run: RunFolder, on_saved: Callable[[Trial], None]) -> None:
        self._run, self._on_saved = run, on_saved
        self._jobs: queue.Queue[Callable[[], None] | None] = queue.Queue()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def trial_finished(self, trial: Trial, entry: TrialResult | None) -> None:
        self._jobs.put(partial(self._save, trial, entry))

    def refitted(self, entry: TrialResult) -> None:
        self._jobs.put(partial(self._save_entry, entry))

    def released(self, models: list[int], predictions: list[int]) -> None:
        for path in [
            *(models_file(self._run, n) for n in models),
            *(predictions_file(self._run, n) for n in predictions),
        ]:
            self._jobs.put(partial(path.unlink, missing_ok=True))

    def tick(self, progress: Progress) -> None:
        if self._error is not None:
            raise self._error

    def seconds_needed(self) -> float:
        return SECONDS_FOR_A_WRITE * self._jobs.unfinished_tasks

    def flush(self) -> None:
        self._jobs.join()
        if self._error is not None:
            raise self._error

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        while (job := self._jobs.get()) is not None:
            try:
                if self._error is None:
                    job()
            except Exception as error:
                self._error = error
            finally:
                self._jobs.task_done()

    def _save(self, trial: Trial, entry: TrialResult | None) -> None:
        if entry is not None:
            self._save_entry(entry)
        self._run.append(trial)
        self._on_saved(trial)

    def _save_entry(self, entry: TrialResult) -> None:
        with drafted(predictions_file(self._run, entry.trial.number)) as draft:
            np.save(draft, entry.predictions)
        if (folds := entry.folds) is not None:
            content = [(outcome.opened_model(), outcome.cost) for outcome in folds]
            archive.dump(content, models_file(self._run, entry.trial.number))


def models_file(run: RunFolder, number: int) -> Path:
    return run.checkpoints / f"{number}.skops"


def predictions_file(run: RunFolder, number: int) -> Path:
    return run.checkpoints / f"{number}.npy"


def read_predictions(run: RunFolder, number: int) -> Array | None:
    path = predictions_file(run, number)
    with reading(path, _FIX):
        return np.load(path, allow_pickle=False) if path.exists() else None


def read_entries(run: RunFolder, trials: Iterable[Trial], trust: list[str]) -> list[TrialResult]:
    """None are returned unless some have their models, since no winner could come of them."""
    entries = []
    for trial in trials:
        if (
            trial.state == "complete"
            and (predictions := read_predictions(run, trial.number)) is not None
        ):
            folds = None
            if (path := models_file(run, trial.number)).exists():
                with reading(path, _FIX):
                    archive.read_stamp(path)
                folds = [
                    Outcome(model=model, cost=cost) for model, cost in archive.load(path, trust)
                ]
            entries.append(TrialResult(trial, predictions, folds))
    return entries if any(entry.folds for entry in entries) else []
