"""Records a sweep as it runs: in its folder, in MLflow and on the display."""

import threading
from typing import Any

from sweepwright.core.clock import Clock
from sweepwright.core.files import write_json
from sweepwright.core.results import Trial
from sweepwright.core.secrets import public_uri
from sweepwright.ensemble.library import TrialResult
from sweepwright.runner.engine import Sweep
from sweepwright.search.listener import Listener, Progress
from sweepwright.search.running import as_fitted
from sweepwright.store import archive, mlflow_model
from sweepwright.store.checkpoints import Checkpointer
from sweepwright.store.run import RunFolder
from sweepwright.tracking.tracker import Tracker

SECONDS_TO_SAVE = 0.3
SECONDS_FOR_A_MEGABYTE = 0.015
SECONDS_TO_IMPORT = 1.2
SECONDS_TO_EXIT = 0.2
# The report's share of the budget, within these bounds in seconds.
REPORT_SHARE, LEAST_FOR_REPORT, MOST_FOR_REPORT = 0.03, 0.15, 6.0
# Below this budget the report is drawn without charts, so their library is not loaded.
LEAST_BUDGET_FOR_CHARTS = 20.0


class Recorder(Listener):
    def __init__(
        self, run: RunFolder, uri: str | None, display: Listener, clock: Clock, earlier_trials: int
    ) -> None:
        self._run, self._uri, self._display, self._clock = run, uri, display, clock
        self._tracker = Tracker(run, uri) if uri else None
        self._checkpointer = Checkpointer(run, lambda trial: display.trial_finished(trial, None))
        self._trials, self._warned = earlier_trials, False
        self._report_seconds = min(max(REPORT_SHARE * clock.budget, 1.0), MOST_FOR_REPORT)
        if clock.budget < LEAST_BUDGET_FOR_CHARTS:
            self._report_seconds = LEAST_FOR_REPORT
        self._preloading = threading.Thread(target=self._preload, daemon=True)
        self._preloading.start()

    def message(self, text: str) -> None:
        self._display.message(text)

    def trial_finished(self, trial: Trial, entry: TrialResult | None) -> None:
        self._trials += 1
        self._checkpointer.trial_finished(as_fitted(trial), entry)

    def refitted(self, entry: TrialResult) -> None:
        self._checkpointer.refitted(entry)

    def released(self, models: list[int], predictions: list[int]) -> None:
        self._checkpointer.released(models, predictions)

    def tick(self, progress: Progress) -> None:
        self._checkpointer.tick(progress)
        self._display.tick(progress)
        if self._tracker and (error := self._tracker.news.get("error")):
            self._warn(_refusing(error))

    def seconds_needed(self) -> float:
        tracking = self._tracker.seconds_needed(self._trials) if self._tracker else 0.0
        backlog = min(self._checkpointer.seconds_needed() + tracking, 0.3 * self._clock.budget)
        return (
            backlog
            + self._report_seconds
            + SECONDS_TO_EXIT
            + SECONDS_TO_IMPORT * self._preloading.is_alive() / 2
        )

    def seconds_to_save(self, model_bytes: int) -> float:
        return SECONDS_TO_SAVE + SECONDS_FOR_A_MEGABYTE * model_bytes / 1e6

    def save(self, sweep: Sweep) -> dict[str, Any]:
        """Writes the model, the summary and the report, and delivers them. Returns the summary."""
        from sweepwright.report.page import write_report

        run, conclusion, summary = self._run, sweep.conclusion, sweep.summary
        self._preloading.join()
        self._checkpointer.flush()
        mlflow_model.save_folder(conclusion.model, run.model_folder)
        archive.dump(conclusion.evidence, run.evidence_file)
        summary["run"] = str(run.path)
        self._write_summary(summary)
        is_interrupted = summary["status"] == "interrupted"
        tracking = self._tracker.seconds_needed(0) if self._tracker else 0.0
        left = self._clock.left - tracking - SECONDS_TO_EXIT
        seconds = (
            0
            if is_interrupted or self._clock.budget < LEAST_BUDGET_FOR_CHARTS
            else min(left, MOST_FOR_REPORT)
        )
        try:
            write_report(run, conclusion.model, conclusion.evidence, Clock(seconds))
        except OSError:
            raise
        except Exception as error:  # the model is safe, and matters more
            self.message(f"The report could not be drawn ({type(error).__name__}: {error}).")
        self.deliver(
            Clock(min(2.5, self._clock.left))
            if is_interrupted
            else Clock(self._clock.left - SECONDS_TO_EXIT / 2)
        )
        self._write_summary(summary)
        return summary

    def deliver(self, deadline: Clock) -> None:
        self._checkpointer.flush()
        if self._tracker and not self._tracker.finish(deadline):
            error = self._tracker.news.get("error")
            self._warn(_refusing(error) if error else "does not have all of this sweep yet")

    def close(self) -> None:
        self._checkpointer.close()
        if self._tracker:
            self._tracker.close()

    def _write_summary(self, summary: dict[str, Any]) -> None:
        earlier = self._run.summary() or {}
        run_id = self._tracker.news.get("run_id") if self._tracker else None
        summary |= {
            "mlflow_run_id": run_id or earlier.get("mlflow_run_id"),
            "elapsed_s": round(self._clock.elapsed, 2),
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
        mlflow_model.preload()
        from sweepwright.report import page

        if self._clock.budget >= LEAST_BUDGET_FOR_CHARTS:
            page.preload_charts()


def _refusing(error: str) -> str:
    return f"is not taking this sweep ({error})"
