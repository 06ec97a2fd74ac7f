"""Which MLflow store to use."""

import os
import re
from pathlib import Path
from typing import Any

from sweepwright.core.secrets import public_uri

SQLITE = "sqlite:///"
DEFAULT_URI = f"{SQLITE}mlflow.db"
# Whether these are escaped depends on SQLAlchemy's version, so it is asked. It is slow to import,
# so only when it matters.
_ESCAPES = re.compile(r"[%?]")


def resolve_uri(stated: str | None = None) -> str:
    """Returns the tracking URI: `stated`, else `MLFLOW_TRACKING_URI`, else the default.

    A SQLite path is made absolute, so that the run finds its store from any folder.
    """
    uri = stated or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI
    path = sqlite_path(uri)
    return uri if path is None else sqlite_uri(path.resolve())


def recorded_uri(state: dict[str, Any]) -> str:
    """The store of a run, or the default if it was not tracked."""
    return with_credentials(state["tracking_uri"]) if state["tracking_uri"] else resolve_uri()


def registry_uri(tracking_uri: str) -> str:
    """Returns the model registry's URI: `MLFLOW_REGISTRY_URI`, else the tracking URI."""
    return resolve_uri(os.environ.get("MLFLOW_REGISTRY_URI") or tracking_uri)


def sqlite_path(uri: str) -> Path | None:
    """Returns a SQLite URI's file, or None for any other store and for a URI with options."""
    if not uri.startswith(SQLITE) or "?" in uri:
        return None
    if not _ESCAPES.search(uri):
        return Path(uri.removeprefix(SQLITE))
    from sqlalchemy.engine import make_url

    return Path(make_url(uri).database or "")


def sqlite_uri(path: Path) -> str:
    """Returns the URI of a SQLite file. It is the inverse of `sqlite_path`."""
    if not _ESCAPES.search(path.as_posix()):
        return SQLITE + path.as_posix()
    from sqlalchemy.engine import URL

    return str(URL.create("sqlite", database=path.as_posix()))


def is_server(uri: str) -> bool:
    """Whether the store is an MLflow server, rather than a database."""
    return uri.startswith(("http:", "https:"))


def with_credentials(recorded: str) -> str:
    """Returns `MLFLOW_TRACKING_URI` if it names the recorded store, else `recorded`.

    A run folder records no credentials. The environment may have them for the same store.
    """
    current = os.environ.get("MLFLOW_TRACKING_URI", "")
    return current if public_uri(current) == recorded else recorded
