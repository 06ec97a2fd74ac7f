"""Writes a model as an MLflow model folder, and is the loader that such a folder names."""

import sys
import tempfile
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

from sweepwright.core.files import drafted
from sweepwright.store import archive

MODEL_FILE = Path("data") / "model.skops"
# What predicting imports beside the stamped libraries.
_ALSO_NEEDED = ("mlflow", "pydantic", "pyarrow", "charset-normalizer", "cloudpickle")


def preload() -> None:
    """Pays for the slow imports while there is time."""
    import mlflow.pyfunc  # noqa: F401
    import skops.io  # noqa: F401


def save_folder(model: Any, path: Path) -> None:
    """The folder carries this package's code, since no index has it to install."""
    import mlflow.pyfunc

    extras = model.about.get("extras", [])
    versions = archive.library_versions(extras) | {
        name: metadata.version(name) for name in _ALSO_NEEDED
    }
    requirements = [f"{name}=={version}" for name, version in versions.items()]
    python = ".".join(map(str, sys.version_info[:3]))
    with (
        drafted(path) as draft,
        tempfile.TemporaryDirectory(dir=draft.parent) as scratch,
        warnings.catch_warnings(action="ignore"),
    ):
        (placeholder := Path(scratch) / MODEL_FILE.name).touch()
        mlflow.pyfunc.save_model(
            str(draft),
            loader_module=__name__,
            data_path=str(placeholder),
            code_paths=[str(Path(__file__).parents[1])],
            signature=_signature(model),
            conda_env={
                "name": "model",
                "channels": ["conda-forge"],
                "dependencies": [f"python={python}", "pip", {"pip": requirements}],
            },
            metadata={"sweepwright_format": archive.FORMAT_VERSION, "task": model.task_name},
        )
        archive.dump(model, draft / MODEL_FILE, extras)


def _signature(model: Any) -> Any:
    """Loose, since MLflow would refuse an integer for a double. The model checks its own input."""
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
    from mlflow.types.schema import AnyType

    inputs: list[Any] = [ColSpec(AnyType(), column.name) for column in model.schema.inputs]
    first, *others = model.output_names()
    outputs: list[Any] = [ColSpec(AnyType(), first), *(ColSpec("double", name) for name in others)]
    return ModelSignature(
        Schema(inputs), Schema(outputs), ParamSchema([ParamSpec("interval", "double", 0.0)])
    )


class _Predictor:
    def __init__(self, model: Any) -> None:
        self.model = model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        return self.model.predict_frame(model_input, (params or {}).get("interval") or None)


def _load_pyfunc(data_path: str) -> _Predictor:
    return _Predictor(archive.load(Path(data_path)))
