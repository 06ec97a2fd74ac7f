"""Loads a model from wherever it is."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sweepwright.core.errors import InputError
from sweepwright.store import archive
from sweepwright.store.mlflow_model import MODEL_FILE
from sweepwright.store.run import RunFolder

if TYPE_CHECKING:
    from sweepwright.models.base import Model


# Quoted, or a user's `inspect.signature` would look for a name that is not imported.
def load(model: str | Path, trust: Iterable[str] = ()) -> "Model":  # noqa: UP037
    """Loads a trained model.

    Parameters
    ----------
    model : a run folder, an exported model, or an MLflow URI (`runs:/…`, `models:/…`).
    trust : the import paths of classes of your own that the model may hold. Naming a class also
        trusts the other types of its top-level package.

    Returns
    -------
    model : the model, ready to predict.

    Examples
    --------
    >>> load("runs/churn").predict(new_rows)
    """
    with located(model) as path:
        return open_model(path, [trust] if isinstance(trust, str) else trust)


def open_model(path: Path, trust: Iterable[str]) -> Model:
    """Loads a model's one file."""
    if path.suffix.lower() != ".onnx":
        return archive.load(path, trust)
    from sweepwright.export.onnx_file import load_onnx

    return load_onnx(path)


def is_uri(model: str | Path) -> bool:
    """Whether the model is in an MLflow store."""
    return str(model).startswith(("runs:/", "models:/"))


@contextmanager
def located(model: str | Path) -> Iterator[Path]:
    """Yields the one file that holds the model. That of a URI is a temporary download."""
    if not is_uri(model):
        yield model_file(Path(model))
        return
    from sweepwright.tracking.registry import fetch

    with tempfile.TemporaryDirectory() as folder:
        yield model_file(fetch(str(model), folder))


def model_file(path: Path) -> Path:
    """The one file that holds the model of a run folder or an export."""
    if not path.exists():
        raise InputError(
            f"There is no model at {path}. Give a run folder, an export, "
            "or a runs:/ or models:/ URI."
        )
    if (run := RunFolder(path)).state_file.exists():
        # The model has a stamp of its own, so it outlives damage to the rest.
        folders = [run.model_folder, run.replaced.model_folder]
        if not any(folder.exists() for folder in folders):
            refuse_own_code(RunFolder.open(path))
            raise InputError(
                f"{path} has no model yet. Finish it with `sweepwright resume {path}`."
            )
        path = next(folder for folder in folders if folder.exists())
    return path / MODEL_FILE if path.is_dir() else path


def refuse_own_code(run: RunFolder) -> None:
    """For a command that needs a model."""
    if not run.has_table():
        raise InputError(
            f"{run.path} tuned your own code, so it holds no model of ours. `sweepwright export "
            f"{run.path} --format files --out best` copies what its best trial wrote."
        )
