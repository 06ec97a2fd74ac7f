"""What is done with a finished run: export, register, and send to MLflow."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sweepwright.api import exporting
from sweepwright.api.identity import is_read_as_before
from sweepwright.api.loading import load, refuse_own_code
from sweepwright.api.preparing import stored_settings, stored_task
from sweepwright.config.own_estimators import own_classes
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError
from sweepwright.core.files import drafted, write_json
from sweepwright.core.secrets import public_uri
from sweepwright.store.checkpoints import read_predictions
from sweepwright.store.run import RunFolder
from sweepwright.tracking.address import recorded_uri, resolve_uri
from sweepwright.tracking.tracker import Tracker
from sweepwright.tuning.objective import Job, JobResults, run_job


def export_run(
    run: RunFolder,
    kind: str | None,
    out: Path | None,
    *,
    trial: int | None = None,
    register: str | None = None,
    alias: str | None = None,
    decide: Callable[[Any], Any] | None = None,
    interval: float = 0.9,
    force: bool = False,
    trust: Sequence[str] = (),
    tell: Callable[[str], None] = exporting.ignore,
) -> None:
    """Writes a run's model to `out` in the format `kind`, registers it in MLflow, or both.

    With `trial`, that trial is refitted on all rows and exported instead of the winner. `decide`
    gives the model another threshold.
    """
    if alias and not register:
        raise InputError("An alias belongs to a registered model. Add --register NAME.")
    if out is None and register is None:
        raise InputError("Say where the model should go: --out PATH, or --register NAME.")
    kind = "files" if kind == "files" else exporting.format_of(kind, out)
    if kind != "files" or register:
        refuse_own_code(run)
    if out is not None:
        if run.path.resolve().is_relative_to(out.resolve()) or run.owns(out):
            raise InputError(f"{out} is part of the run, or holds it. Choose another --out.")
        exporting.refuse_taken(out, kind, force)
    if kind == "files":
        return _copy_files(run, trial, out, tell)
    if register is not None:
        from sweepwright.tracking.registry import Registration

        registration = Registration(f"{register}@{alias}" if alias else register)
    if trial is None:
        run.finished_summary()
    with tempfile.TemporaryDirectory() as scratch:
        shipment = exporting.Shipment(
            lambda: load(run.path, trust), Path(scratch), run.model_folder
        )
        if trial is not None or decide:
            model = shipment.model if trial is None else refit_trial(run, trial)
            shipment = exporting.Shipment(lambda: decide(model) if decide else model, Path(scratch))
        if out is not None:
            exporting.write(shipment, kind, out, interval, tell, run)
        if register is not None:
            tell(registration.register(shipment.folder, run, trial))


def _copy_files(
    run: RunFolder, trial: int | None, out: Path | None, tell: Callable[[str], None]
) -> None:
    if run.has_table() or out is None:
        raise InputError(
            f"--format files is for a sweep of your own code, and {run.path} holds a model. "
            f"Choose one of {', '.join(exporting.FORMATS)}."
        )
    number = run.finished_summary()["winner"]["trial"] if trial is None else trial
    if not (folder := run.trials_folder / str(number)).is_dir():
        raise InputError(
            f"{folder} does not exist. Choose a --trial from `sweepwright leaderboard {run.path}`."
        )
    with drafted(out) as draft:
        shutil.copytree(folder, draft, symlinks=True)
    tell(f"Wrote the files of trial {number} to {out}.")


def refit_trial(run: RunFolder, number: int) -> Any:
    """Returns the model of one trial, fitted again on all rows in this process."""
    from sweepwright.tasks.shared.refit import fit_trial

    trial = next((trial for trial in run.trials() if trial.number == number), None)
    if trial is None or trial.state == "failed":
        fault = "does not exist" if trial is None else f"failed ({trial.reason})"
        raise InputError(
            f"Trial {number} {fault}. Choose one from `sweepwright leaderboard {run.path}`."
        )
    settings = stored_settings(run, as_started=True)
    task = stored_task(run, settings)

    def run_here(jobs: list[Job]) -> JobResults:
        results = {job.key: run_job(task.objective, job) for job in jobs}
        if error := next((result.error for result in results.values() if result.error), None):
            raise InputError(
                f"Trial {number} failed when it was fitted again: {error}. Choose another."
            )
        return results

    is_alike = is_read_as_before(run, task.data, own_classes(settings.algorithms))
    return fit_trial(task, trial, run_here, read_predictions(run, number) if is_alike else None)


def sync(run: RunFolder, uri: str | None = None) -> dict[str, Any]:
    """Sends MLflow whatever it lacks of a run.

    Returns the tracker's report: the parent's `run_id`, and the trials `delivered` and `added`.
    """
    with run.locked():
        uri = resolve_uri(uri) if uri else recorded_uri(run.state())
        tracker = Tracker(run, uri)
        if not tracker.finish(Timer()):
            if tracker.news.get("refused"):
                raise InputError(tracker.news["error"])
            reason = tracker.news.get("error") or "it does not answer"
            raise ConnectionError(
                f"Cannot deliver to {public_uri(uri)}: {reason}. Nothing is lost; "
                "run sync again later, and it goes on from here."
            )
        run.update_state(tracking_uri=public_uri(uri))
        if summary := run.summary():
            write_json(run.summary_file, summary | {"mlflow_run_id": tracker.news["run_id"]})
    return tracker.news
