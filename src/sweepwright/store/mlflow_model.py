"""Writes a model as an MLflow model folder, and is the loader that such a folder names."""

import io
import sys
import tempfile
import warnings
import zipfile
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from sweepwright.core.errors import InputError
from sweepwright.core.files import drafted
from sweepwright.store import archive
from sweepwright.store.own_modules import own_sources
from sweepwright.store.package import package_files

MODEL_FILE = Path("data") / "model.skops"
CODE_FILE = Path("code") / "sweepwright.zip"
# What predicting imports beside the stamped libraries.
_ALSO_NEEDED = ("mlflow", "pydantic", "pyarrow", "charset-normalizer", "cloudpickle")

# MLflow hides this warning of its own import in a way that fails while another thread is busy.
warnings.filterwarnings("ignore", message=".*Any type hint is inferred as AnyType")


def preload() -> None:
    """Imports MLflow and packs this package's code ahead of time, so that saving is quick."""
    import mlflow.pyfunc  # noqa: F401

    _code()


def save_folder(model: Any, path: Path) -> None:
    """Writes `model` to `path` as an MLflow model folder.

    The folder carries this package's code and the user's own modules, since no index has them.
    """
    import mlflow.pyfunc
    from mlflow.models import Model

    extras = model.about.get("extras", [])
    python = ".".join(map(str, sys.version_info[:3]))
    with (
        drafted(path) as draft,
        tempfile.TemporaryDirectory(dir=draft.parent) as scratch,
        warnings.catch_warnings(action="ignore"),
    ):
        placeholder = Path(scratch) / MODEL_FILE.name
        placeholder.touch()
        description = Model()
        mlflow.pyfunc.save_model(
            str(draft),
            loader_module=__name__,
            data_path=str(placeholder),
            mlflow_model=description,
            signature=_signature(model),
            conda_env={
                "name": "model",
                "channels": ["conda-forge"],
                "dependencies": [f"python={python}", "pip", {"pip": _requirements(extras)}],
            },
            metadata={"sweepwright_format": archive.FORMAT_VERSION, "task": model.task_name},
        )
        archive.dump(model, draft / MODEL_FILE, extras)
        # MLflow puts this path on `sys.path`, and Python imports from an archive there.
        (draft / CODE_FILE).parent.mkdir()
        (draft / CODE_FILE).write_bytes(_code())
        with zipfile.ZipFile(draft / CODE_FILE, "a") as code:
            for name, source in own_sources(archive.untrusted_types(draft / MODEL_FILE)).items():
                code.writestr(zipfile.ZipInfo(name), source)
        description.flavors["python_function"]["code"] = CODE_FILE.as_posix()
        description.save(draft / "MLmodel")


def _requirements(extras: list[str]) -> list[str]:
    versions = archive.library_versions(extras)
    versions |= {name: metadata.version(name) for name in _ALSO_NEEDED}
    return [f"{name}=={version}" for name, version in versions.items()]


@cache
def _code() -> bytes:
    """One file, as each costs a request to a server. Its bytes depend on the code alone, so a
    process that imports from it outlives a `resume`."""
    archived = io.BytesIO()
    with zipfile.ZipFile(archived, "w") as code:
        for name, content in package_files():
            code.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return archived.getvalue()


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
        import numpy as np
        from mlflow.exceptions import MlflowException

        if isinstance(model_input, dict):  # MLflow's server may wrap one row's cells in arrays
            model_input = {
                name: cell.item() if isinstance(cell, np.ndarray) and cell.ndim == 0 else cell
                for name, cell in model_input.items()
            }
        try:
            return self.model.predict_frame(model_input, (params or {}).get("interval") or None)
        except InputError as error:  # MLflow's server shows the message of its own errors only
            raise MlflowException.invalid_parameter_value(str(error)) from error


@cache
def _pass_rows_as_written() -> None:
    """Before a model sees its rows, MLflow refuses a name in another case, and reads a CSV's `NA`
    as blank and `02134` as a number. It has no setting for either, so both steps are wrapped.
    Other models go through them as before."""
    import pandas as pd
    from mlflow.exceptions import MlflowException
    from mlflow.pyfunc import scoring_server
    from mlflow.types.schema import AnyType

    pyfunc: Any = sys.modules["mlflow.pyfunc"]  # `mlflow.pyfunc` may be a lazy stand-in
    validate = getattr(pyfunc, "_validate_prediction_input", None)
    parse_csv = getattr(scoring_server, "parse_csv_input", None)
    if validate is None or parse_csv is None:  # the model must still load in a later MLflow
        return

    def is_ours(schema: Any) -> bool:
        return schema is not None and all(isinstance(c.type, AnyType) for c in schema.inputs)

    def validate_params(data: Any, params: Any, schema: Any, *others: Any, **options: Any) -> Any:
        return validate(data, params, None if __name__ in others else schema, *others, **options)

    def parse_cells(csv_input: Any, schema: Any = None) -> Any:
        if not is_ours(schema):
            return parse_csv(csv_input, schema)
        try:
            return pd.read_csv(csv_input, dtype=str, keep_default_na=False)
        except ValueError as error:
            raise MlflowException.invalid_parameter_value(f"This is not CSV: {error}") from error

    pyfunc._validate_prediction_input = validate_params
    scoring_server.parse_csv_input = parse_cells


def _load_pyfunc(data_path: str) -> _Predictor:
    _pass_rows_as_written()
    # MLflow has put the folder's code on the path already, so there is nothing left to distrust.
    path = Path(data_path)
    return _Predictor(archive.load(path, archive.untrusted_types(path)))
