"""`export` and `sync`: what is done with a finished run."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sweepwright.api.identity import is_read_as_before
from sweepwright.api.loading import load, refuse_own_code
from sweepwright.api.preparing import stored_settings, stored_task
from sweepwright.config.own_estimators import own_classes
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError, unknown
from sweepwright.core.files import drafted, refuse_existing, write_json
from sweepwright.core.graph import NotConvertibleError
from sweepwright.core.secrets import public_uri
from sweepwright.store import archive, mlflow_model
from sweepwright.store.checkpoints import read_predictions
from sweepwright.store.leaderboard import run_leaderboard
from sweepwright.store.run import RunFolder
from sweepwright.tasks.shared.refit import fit_trial
from sweepwright.tracking.address import recorded_uri, resolve_uri
from sweepwright.tracking.tracker import Tracker
from sweepwright.tuning.objective import Job, JobResults, run_job

FORMATS = ("mlflow", "skops", "onnx", "java", "files")


def export(
    run: RunFolder,
    kind: str,
    out: Path | None,
    *,
    trial: int | None = None,
    register: str | None = None,
    interval: float = 0.9,
    force: bool = False,
    trust: Sequence[str] = (),
    tell: Callable[[str], None] = print,
) -> None:
    """Writes a run's model to `out` in the format `kind`, registers it in MLflow, or both.

    With `trial`, that trial is refitted on all rows and exported instead of the winner.
    """
    if kind not in FORMATS:
        raise unknown("format", kind, FORMATS)
    if out is None and register is None:
        raise InputError("Say where the model should go: --out PATH, or --register NAME.")
    if kind != "files" or register:
        refuse_own_code(run)
    if out is not None:
        _refuse_taken(out, run, kind, force)
    if kind == "files":
        return _copy_files(run, trial, out, tell)
    if register is not None:
        from sweepwright.tracking.registry import Registration

        registration = Registration(register)
    if trial is None:
        run.finished_summary()
    model: Any
    if trial is not None:
        model = refit_trial(run, trial)
    elif kind in ("mlflow", "skops"):
        model = None  # the run's own files are copied
    else:
        model = load(run.path, trust)
    with tempfile.TemporaryDirectory() as scratch:
        folder = run.model_folder
        if trial is not None and (register or kind in ("mlflow", "skops")):
            folder = Path(scratch) / "model"
            mlflow_model.save_folder(model, folder)
        if out is not None:
            _write(kind, out, model, folder, run, interval, tell)
        if register is not None:
            tell(registration.register(folder, run, trial))


def _copy_files(
    run: RunFolder, trial: int | None, out: Path | None, tell: Callable[[str], None]
) -> None:
    if run.has_table() or out is None:
        raise InputError(
            f"--format files is for a sweep of your own code, and {run.path} holds a model. "
            "Choose mlflow, skops, onnx or java."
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


def _refuse_taken(out: Path, run: RunFolder, kind: str, force: bool) -> None:
    refuse_existing(out, force)
    holds_run = run.path.resolve().is_relative_to(out.resolve())
    if holds_run or run.owns(out):
        raise InputError(f"{out} is part of the run, or holds it. Choose another --out.")
    marks = {"mlflow": ["MLmodel"], "files": ["params.json", "seed-*/params.json"]}.get(kind, [])
    is_export = any(any(out.glob(mark)) for mark in marks)
    is_replaceable = bool(marks) and out.is_dir() and (is_export or not any(out.iterdir()))
    if out.is_dir() and not is_replaceable and kind != "java":
        raise InputError(
            f"{out} is a folder that holds no earlier export, so even --force leaves it. "
            "Choose another --out."
        )


def _write(
    kind: str,
    out: Path,
    model: Any,
    folder: Path,
    run: RunFolder,
    interval: float,
    tell: Callable[[str], None],
) -> None:
    with drafted(out) as draft:
        if kind == "mlflow":
            shutil.copytree(folder, draft)
        elif kind == "skops":
            shutil.copyfile(folder / mlflow_model.MODEL_FILE, draft)
        elif kind == "java":
            from sweepwright.export.java import write_client

            if out.is_dir():
                shutil.copytree(out, draft)  # the user's own sources may lie beside the client
            write_client(model, draft)
        else:
            draft.write_bytes(_onnx(model, run, interval, tell))
    tell(f"Wrote {out}.")


def _onnx(model: Any, run: RunFolder, interval: float, tell: Callable[[str], None]) -> bytes:
    from sweepwright.export.onnx_check import checked_graph

    real_values = (
        archive.load(run.evidence_file).get("probe_values") if run.evidence_file.exists() else None
    )
    try:
        graph, _, difference = checked_graph(model, real_values, interval)
    except NotConvertibleError as error:
        from sweepwright.algorithms.registry import FAMILIES

        rows = [] if any(text.embedder for text in model.schema.texts) else run_leaderboard(run)
        complete = (row for row in rows if row["state"] == "complete")
        best = next((row for row in complete if row["algorithm"] in FAMILIES), None)
        advice = (
            f"The best trial that converts is {best['trial']} ({best['algorithm']}): "
            f"add --trial {best['trial']}, or use"
            if best
            else "No trial converts, so use"
        )
        raise InputError(
            f"The model holds {error}, which has no ONNX form. {advice} --format mlflow."
        ) from None
    tell(f"The graph agrees with Python: the largest difference is {difference:.1g}.")
    return graph
