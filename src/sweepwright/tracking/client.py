"""Opens an MLflow store."""

from filelock import FileLock
from mlflow import MlflowClient

from sweepwright.core.files import drafted
from sweepwright.tracking.address import SQLITE, sqlite_path


def connect(uri: str) -> MlflowClient:
    """A new SQLite store is built aside and moved in whole, or sweeps that start together, or one
    that is killed, would leave it half made."""
    path = sqlite_path(uri)
    if path is not None and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{path.name}.lock")):
            if not path.exists():
                with drafted(path) as draft:
                    _create_tables(SQLITE + draft.as_posix())
    return MlflowClient(uri, registry_uri=uri)


def _create_tables(uri: str) -> None:
    import sqlalchemy
    from mlflow.store.db import utils

    engine = sqlalchemy.create_engine(uri)
    # Nobody sees the draft until it is whole, so its hundreds of commits need not each reach the
    # disk.
    sqlalchemy.event.listen(
        engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=OFF")
    )
    utils._initialize_tables(engine)
    engine.dispose()


def experiment_id(client: MlflowClient, name: str) -> str:
    from mlflow.exceptions import MlflowException

    if (experiment := client.get_experiment_by_name(name)) is not None:
        return experiment.experiment_id
    # Artifacts go beside the database, wherever the sweep was started.
    path = sqlite_path(client.tracking_uri)
    location = None if path is None else (path.parent / "mlruns").as_uri()
    try:
        # Without this tag, the UI opens on its pages for language models.
        return client.create_experiment(
            name, location, {"mlflow.experimentKind": "custom_model_development"}
        )
    except MlflowException:
        if (experiment := client.get_experiment_by_name(name)) is None:
            raise
        return experiment.experiment_id  # another sweep made it first
