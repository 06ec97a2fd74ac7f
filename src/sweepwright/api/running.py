"""Runs a prepared sweep in its run folder."""

import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from sweepwright.api.preparing import Prepared
from sweepwright.api.progress import default_display
from sweepwright.api.result import Result
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError
from sweepwright.store.run import RunFolder
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.dispatcher import Dispatcher


def run_sweep(
    run: RunFolder,
    prepared: Prepared,
    dispatcher: Dispatcher,
    uri: str | None,
    display: Callback | None,
) -> Result:
    """Goes on from the trials that the folder holds, and records the rest there and in MLflow."""
    from sweepwright.api.recording import Recorder
    from sweepwright.tasks.base import Runtime

    assert prepared.sweep is not None
    trust, budget, display = prepared.trust, dispatcher.budget, display or default_display()
    earlier = [replace(trial, details={}) for trial in run.trials()]
    earlier.sort(key=lambda trial: trial.number)
    budget.earlier_seconds = max((trial.sweep_seconds for trial in earlier), default=0.0)
    display.message(f"Run folder: {run.path}")
    with (
        _stopping_on_signals(budget.stop),
        closing(Recorder(run, uri, display, dispatcher, trust)) as recorder,
    ):
        runtime = Runtime(
            dispatcher,
            recorder,
            recorder.checkpointer,
            earlier,
            recorder.rehearse,
            run.trials_folder,
        )
        try:
            conclusion = prepared.sweep(runtime)
        except InputError:
            recorder.checkpointer.flush()
            if run.trials_file.exists():
                recorder.finish_export()
            raise
        summary = recorder.save(conclusion)
    run.drop_replaced()
    run.update_state(finished=summary["status"] == "finished")
    return Result(run.path, summary, trust)


@contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM ends the search and saves the model. A second ends everything."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    first: list[Timer] = []

    def handle(number: int, frame: Any) -> None:
        # A wrapper such as make may pass on a signal that this process has had already.
        if first and first[0].expired:
            raise KeyboardInterrupt
        first.append(Timer(0.5))
        stop.set()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
