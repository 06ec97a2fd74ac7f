"""Writes a fit that was made in memory as a run, with no second fit."""

import warnings
from pathlib import Path

from sweepwright.api.preparing import Prepared
from sweepwright.api.recording import write_model
from sweepwright.api.result import Result
from sweepwright.api.shipping import sync
from sweepwright.api.starting import Start, tracking_uri
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError
from sweepwright.core.files import write_json
from sweepwright.core.trial import Trial
from sweepwright.report.page import write_report
from sweepwright.tasks.base import Conclusion


def save_run(
    settings: Pipeline,
    prepared: Prepared,
    trials: list[Trial],
    conclusion: Conclusion,
    out: str | Path | None,
    force: bool,
) -> Result:
    """Writes the run's folder and its report, and sends it to MLflow."""
    summary = conclusion.summary
    with Start(out, force).folder(settings, prepared) as run:
        run.update_state(started_at=summary["ended_at"] - summary["elapsed_s"])
        for trial in trials:
            run.append(trial)
        write_model(conclusion, run)
        write_json(run.summary_file, summary | {"run": str(run.path)})
        write_report(run, conclusion.model, conclusion.evidence, Timer())
        run.drop_replaced()
        run.update_state(finished=True)
    if uri := tracking_uri(settings):
        try:
            sync(run, uri)
        except (ConnectionError, InputError) as error:
            warnings.warn(f"{run.path} is saved, but is not in MLflow yet. {error}", stacklevel=3)
    return Result(run.path, run.finished_summary(), prepared.trust)
