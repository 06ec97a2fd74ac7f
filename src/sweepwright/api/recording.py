"""Records a sweep as it runs: in its folder, in MLflow and on the display."""

import math
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from sweepwright.config.tuned.search import PACING
from sweepwright.core.clock import Cost
from sweepwright.core.files import DRAFT_PREFIX, write_json
from sweepwright.core.secrets import public_uri
from sweepwright.core.trial import Trial
from sweepwright.store import archive, mlflow_model
from sweepwright.store.checkpoints import Checkpointer
from sweepwright.store.run import RunFolder
from sweepwright.tasks.base import Conclusion
from sweepwright.tasks.registry import task_module
from sweepwright.tracking.tracker import Tracker
from sweepwright.tuning.callback import Callback, Progress
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.objective import JobResult


class Recorder(Callback):
    """The callback that saves a sweep and sends it to MLflow.

    It passes events on to `display`, and reserves the time that its own last steps need.
    """

    def __init__(
        self,
        run: RunFolder,
        uri: str | None,
        display: Callback,
        dispatcher: Dispatcher,
        trust: list[str],
    ) -> None:
        self._run, self._uri, self._display, self._budget = run, uri, display, dispatcher.budget
        self._executor, budget = dispatcher.executor, dispatcher.budget
        self._tracker = Tracker(run, uri) if uri else None
        self.checkpointer = Checkpointer(run, trust)
        self._trials, self._warned = sum(1 for _ in run.trials()), False
        self._has_model, self._saving = run.has_table(), Cost(budget.clock)
        self._background = ThreadPoolExecutor(1)
        self._preloading = self._background.submit(self._preload)
        budget.reserve("saving", self._seconds_to_save)
        budget.reserve("checkpoints", self.checkpointer.seconds_needed, PACING.backlog_share)
        budget.reserve("report", self._seconds_for_the_report)
        budget.reserve("tracking", self._seconds_to_track, PACING.backlog_share)

    def message(self, text: str) -> None:
        """Shows a message on the display."""
        self._display.message(text)

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        """Logs the trial, and shows it once it is safe."""
        self._trials += 1
        self.checkpointer.log(trial, partial(self._display.trial_finished, trial, ()))

    def tick(self, progress: Progress) -> None:
        """Shows the progress, and any trouble with the disk or with MLflow."""
        self.checkpointer.check()
        self._display.tick(progress)
        if self._tracker and (error := self._tracker.news.get("error")):
            self._warn(_refusing(error))

    def rehearse(self, conclusion: Conclusion) -> None:
        """Times the saving of a model like the final one, into a folder that is thrown away."""

        def save_aside() -> None:
            with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=self._run.path) as folder:
                saving = Cost(self._budget.clock)
                with saving.measure():
                    _write_files(conclusion, RunFolder(Path(folder)))
                self._saving = saving

        self._background.submit(save_aside)

    def save(self, conclusion: Conclusion) -> dict[str, Any]:
        """Writes the model, the summary and the report, and sends them on. Returns the summary."""
        run, budget = self._run, self._budget
        summary = conclusion.summary | {"run": str(run.path)}
        budget.spend("saving", "checkpoints")
        self._preloading.result()
        self._background.shutdown(cancel_futures=True)
        self.checkpointer.flush()
        if self._has_model:
            write_model(conclusion, run)
        summary |= {"elapsed_s": round(budget.elapsed, 2), "ended_at": time.time()}
        self._write_summary(summary)
        is_interrupted = summary["status"] == "interrupted"
        self._write_report(conclusion, is_interrupted)
        self.finish_export(PACING.interrupt_seconds / 2 if is_interrupted else math.inf)
        self._write_summary(summary)
        return summary

    def finish_export(self, most_seconds: float = math.inf) -> None:
        """Waits for the MLflow exporter while time is left, and warns if it does not finish."""
        self.checkpointer.flush()
        timer = self._budget.timer(min(most_seconds, self._budget.left - PACING.margin_seconds))
        if self._tracker and not self._tracker.finish(timer):
            error = self._tracker.news.get("error")
            self._warn(_refusing(error) if error else "does not have all of this sweep yet")

    def close(self) -> None:
        """Stops the background threads and the MLflow exporter."""
        self._background.shutdown(cancel_futures=True)
        self.checkpointer.close()
        if self._tracker:
            self._tracker.close()

    def _seconds_to_save(self) -> float:
        # What is still to be imported is like what a worker imports as it starts.
        importing = 0.0 if self._preloading.done() else self._executor.start_seconds
        if not self._has_model:
            return importing
        return importing + (self._saving.of() or self._budget.unmeasured)

    def _seconds_for_the_report(self) -> float:
        least, most = PACING.report_seconds
        seconds = PACING.report_share * self._budget.seconds
        return min(max(seconds, least), most)

    def _seconds_to_track(self) -> float:
        return self._tracker.seconds_needed(self._trials) if self._tracker else 0.0

    def _write_report(self, conclusion: Conclusion, is_hurried: bool) -> None:
        from sweepwright.report.page import write_report

        seconds = min(self._budget.spend("report").left, max(PACING.report_seconds))
        timer = self._budget.timer(0 if is_hurried else seconds)
        try:
            write_report(self._run, conclusion.model, conclusion.evidence, timer)
        except OSError:
            raise
        except Exception as error:  # the model is safe, and matters more
            self.message(f"The report could not be drawn ({type(error).__name__}: {error}).")

    def _write_summary(self, summary: dict[str, Any]) -> None:
        earlier = self._run.summary() or {}
        run_id = self._tracker.news.get("run_id") if self._tracker else None
        summary |= {
            "mlflow_run_id": run_id or earlier.get("mlflow_run_id"),
            "late": self._budget.overtime.explanation(),
        }
        write_json(self._run.summary_file, summary)

    def _warn(self, trouble: str) -> None:
        if not self._warned:
            self._warned = True
            self.message(
                f"The MLflow tracking store {public_uri(self._uri or '')} {trouble}. "
                "Nothing is lost: "
                f"`sweepwright sync {self._run.path}` delivers the rest later."
            )

    def _preload(self) -> None:
        from sweepwright.report import page

        if self._has_model:
            mlflow_model.preload()
        task_module(self._run.state()["task"], "charts")
        page.preload_charts()


def write_model(conclusion: Conclusion, run: RunFolder) -> None:
    """Writes the model, which names its sweep and its data's digest, and its report's evidence."""
    state = run.state()
    conclusion.model.about |= {"sweep": state["id"], "data_digest": state["data"]["digest"]}
    _write_files(conclusion, run)


def _write_files(conclusion: Conclusion, run: RunFolder) -> None:
    mlflow_model.save_folder(conclusion.model, run.model_folder)
    archive.dump(conclusion.evidence, run.evidence_file)


def _refusing(error: str) -> str:
    return f"is not taking this sweep ({error})"
