"""Puts a model in MLflow's registry, and fetches one from a store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow
from mlflow.exceptions import MlflowException

from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri, scrubbed
from sweepwright.tracking.address import resolve_uri, sqlite_path
from sweepwright.tracking.client import connect, experiment_id


def register(model_folder: Path, name: str, uri: str, experiment: str, run_id: str | None) -> str:
    """Each version gets a copy of its own, which extending the sweep cannot change."""
    with _explained(f"Cannot register {name!r}", uri):
        client = connect(uri)
        logged = client.create_logged_model(
            experiment_id(client, experiment), "model", source_run_id=run_id
        )
        client.log_model_artifacts(logged.model_id, str(model_folder))
        client.finalize_logged_model(logged.model_id, "READY")
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        version = client.create_model_version(
            name, logged.artifact_location, run_id, model_id=logged.model_id
        )
        return f"models:/{name}/{version.version}"


def fetch(model_uri: str, folder: str) -> Path:
    uri = resolve_uri() if not mlflow.is_tracking_uri_set() else mlflow.get_tracking_uri()
    if (path := sqlite_path(uri)) is not None and not path.exists():
        raise InputError(
            f"There is no MLflow store at {path}. "
            f"Set MLFLOW_TRACKING_URI to the store that holds {model_uri}."
        )
    with _explained(f"Cannot fetch {model_uri}", uri):
        return Path(
            mlflow.artifacts.download_artifacts(
                model_uri, dst_path=folder, tracking_uri=uri, registry_uri=uri
            )
        )


@contextmanager
def _explained(what: str, uri: str) -> Iterator[None]:
    try:
        yield
    except (MlflowException, OSError) as error:
        raise InputError(
            f"{what} at {public_uri(uri)}: {scrubbed(str(error), uri)[:300]}"
        ) from None
