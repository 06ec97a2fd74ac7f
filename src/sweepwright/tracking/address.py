"""Which MLflow store to use."""

import os
from pathlib import Path

from sweepwright.core.secrets import public_uri

SQLITE = "sqlite:///"
DEFAULT_URI = f"{SQLITE}mlflow.db"


def resolve_uri(stated: str | None = None) -> str:
    """A SQLite path is made absolute, so that the run finds its store from any folder."""
    uri = stated or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI
    path = sqlite_path(uri)
    return uri if path is None else SQLITE + path.resolve().as_posix()


def sqlite_path(uri: str) -> Path | None:
    return Path(uri.removeprefix(SQLITE)) if uri.startswith(SQLITE) and "?" not in uri else None


def with_credentials(recorded: str) -> str:
    """A run folder records no credentials. The environment may have them for the same store."""
    current = os.environ.get("MLFLOW_TRACKING_URI", "")
    return current if public_uri(current) == recorded else recorded
