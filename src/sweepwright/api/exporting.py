"""Writes a model in a format for shipping."""

import shutil
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from sweepwright.core.errors import InputError, unknown
from sweepwright.core.files import drafted, refuse_existing
from sweepwright.core.graph import NotConvertibleError
from sweepwright.store import archive, mlflow_model
from sweepwright.store.leaderboard import run_leaderboard
from sweepwright.store.run import RunFolder

FORMATS = ("mlflow", "skops", "onnx", "java", "docker")
# What shows that a folder is an earlier export, which may be replaced.
_MARKS = {
    "mlflow": ["MLmodel"],
    "docker": ["sweepwright/serving/__main__.py"],
    "files": ["params.json", "seed-*/params.json"],
}
Tell = Callable[[str], None]


class Shipment:
    """A model and its MLflow folder, each made only if it is needed."""

    def __init__(self, make: Callable[[], Any], scratch: Path, saved: Path | None = None) -> None:
        self._make, self._scratch, self._saved = make, scratch, saved

    @cached_property
    def model(self) -> Any:
        """The model."""
        return self._make()

    @cached_property
    def folder(self) -> Path:
        """The model as an MLflow folder."""
        if self._saved is None:
            mlflow_model.save_folder(self.model, self._scratch / "model")
        return self._saved or self._scratch / "model"

    def write_file(self, path: Path) -> None:
        """Writes the model as one file."""
        if self._saved:
            shutil.copyfile(self._saved / mlflow_model.MODEL_FILE, path)
        else:
            archive.dump(self.model, path, self.model.about.get("extras", []))


def ignore(message: str) -> None:
    """From Python, an export that succeeds says nothing."""


def export(
    model: Any, kind: str | None, out: Path, *, interval: float = 0.9, force: bool = False
) -> None:
    """Writes a model that is in memory to `out`, in the format `kind`."""
    from sweepwright.export.onnx_file import is_through_runtime

    kind = format_of(kind, out)
    if is_through_runtime(model) and kind != "java":
        raise InputError("This model is an ONNX file already. Export from the run that made it.")
    refuse_taken(out, kind, force)
    with tempfile.TemporaryDirectory() as scratch:
        write(Shipment(lambda: model, Path(scratch)), kind, out, interval, ignore)


def format_of(stated: str | None, out: Path | None) -> str:
    """The stated format, or else the one that the ending of `out` names, or else mlflow."""
    ending = out.suffix.lower()[1:] if out else ""
    kind = stated.lower() if stated else ending if ending in ("onnx", "skops") else "mlflow"
    if kind not in FORMATS:
        raise unknown("format", kind, FORMATS)
    return kind


def refuse_taken(out: Path, kind: str, force: bool) -> None:
    """Raises `InputError` unless an export may be written to `out`."""
    refuse_existing(out, force)
    if not out.is_dir() or kind == "java":
        return
    is_export = any(any(out.glob(mark)) for mark in _MARKS.get(kind, []))
    if kind not in _MARKS or not (is_export or not any(out.iterdir())):
        raise InputError(
            f"{out} is a folder that holds no earlier export, so even --force leaves it. "
            "Choose another --out."
        )


def write(
    shipment: Shipment,
    kind: str,
    out: Path,
    interval: float,
    tell: Tell,
    run: RunFolder | None = None,
) -> None:
    """Writes the export whole or not at all. A `run` has real rows to check an ONNX graph on."""
    with drafted(out) as draft:
        if kind == "mlflow":
            shutil.copytree(shipment.folder, draft)
        elif kind == "skops":
            shipment.write_file(draft)
        elif kind == "java":
            from sweepwright.export.java import write_client

            if out.is_dir():
                shutil.copytree(out, draft)  # the user's own sources may lie beside the client
            write_client(shipment.model, draft)
        elif kind == "docker":
            _write_docker(shipment.model, draft, run, interval, tell)
        else:
            draft.write_bytes(_onnx(shipment.model, run, interval, tell))
    tell(f"Wrote {out}.")


def _write_docker(
    model: Any, folder: Path, run: RunFolder | None, interval: float, tell: Tell
) -> None:
    from sweepwright.export.docker import write_image_folder

    folder.mkdir()
    try:
        (model_file := folder / "model.onnx").write_bytes(_onnx(model, run, interval, tell))
    except InputError:
        tell("This model does not convert to ONNX, so the image serves it through Python.")
        archive.dump(model, model_file := folder / "model.skops", model.about.get("extras", []))
    write_image_folder(model, model_file)


def _onnx(model: Any, run: RunFolder | None, interval: float, tell: Tell) -> bytes:
    from sweepwright.export.onnx_check import checked_graph

    real_values = None
    if run and run.evidence_file.exists():
        real_values = archive.load(run.evidence_file).get("probe_values")
    try:
        graph, _, difference = checked_graph(model, real_values, interval)
    except NotConvertibleError as error:
        has_embedder = any(text.embedder for text in model.schema.texts)
        advice = _convertible_trial(run) if run and not has_embedder else "Use"
        raise InputError(
            f"The model holds {error}, which has no ONNX form. {advice} --format mlflow."
        ) from None
    tell(f"The graph agrees with Python: the largest difference is {difference:.1g}.")
    return graph


def _convertible_trial(run: RunFolder) -> str:
    from sweepwright.algorithms.registry import FAMILIES

    complete = (row for row in run_leaderboard(run) if row["state"] == "complete")
    if best := next((row for row in complete if row["algorithm"] in FAMILIES), None):
        return (
            f"The best trial that converts is {best['trial']} ({best['algorithm']}): "
            f"add --trial {best['trial']}, or use"
        )
    return "No trial converts, so use"
