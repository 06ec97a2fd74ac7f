"""Readies a database for MLflow, which would make a new one in place and migrate an old one."""

import re
import shlex
import shutil
from pathlib import Path

import mlflow
from filelock import FileLock

from sweepwright.core.errors import InputError
from sweepwright.core.files import DRAFT_PREFIX, drafted
from sweepwright.core.secrets import public_uri
from sweepwright.tracking.address import sqlite_path, sqlite_uri

_DATABASE = re.compile(r"(sqlite|postgresql|mysql|mssql)(\+\w+)?:")


def prepare(uri: str) -> None:
    """Creates a missing SQLite store, and refuses a database of another MLflow version.

    Call this before MLflow sees a URI. It does nothing to a server.
    """
    if (path := sqlite_path(uri)) is not None and _is_absent(path):
        _create(path)
    elif _DATABASE.match(uri):
        _refuse_other_versions(uri)


def refuse_absent(uri: str, advice: str) -> None:
    """Raises `InputError` if `uri` names a SQLite store that does not exist.

    It serves commands that only read, to which a new store is of no use.
    """
    if (path := sqlite_path(uri)) is not None and _is_absent(path):
        raise InputError(f"There is no MLflow store at {path}. {advice}")


def _is_absent(path: Path) -> bool:
    return not path.exists() or path.stat().st_size == 0


def _create(path: Path) -> None:
    """The store is built aside and moved in whole, or sweeps that start together, or one that is
    killed, would leave it half made."""
    import sqlalchemy
    from mlflow.store.db import utils

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f"{path.name}.lock")):
        if not _is_absent(path):
            return
        for abandoned in path.parent.glob(f"{DRAFT_PREFIX}*"):
            if (abandoned / path.name).exists():
                shutil.rmtree(abandoned, ignore_errors=True)
        with drafted(path) as draft:
            engine = sqlalchemy.create_engine(sqlite_uri(draft))
            # Nobody sees the draft until it is whole, so its hundreds of commits need not each
            # reach the disk.
            sqlalchemy.event.listen(
                engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous=OFF")
            )
            utils._initialize_tables(engine)
            engine.dispose()


def _refuse_other_versions(uri: str) -> None:
    """A migration locks older MLflows out, and one that a deadline stops ruins the store."""
    import sqlalchemy
    from alembic.script import ScriptDirectory
    from mlflow.store.db import utils

    engine = utils.create_sqlalchemy_engine(uri)
    try:
        if not sqlalchemy.inspect(engine).has_table("experiments"):
            return
        found = utils._get_schema_version(engine)
    finally:
        engine.dispose()
    migrations = ScriptDirectory.from_config(utils._get_alembic_config(""))
    if found == migrations.get_current_head():
        return
    if found is None or found in {step.revision for step in migrations.walk_revisions()}:
        raise InputError(
            f"The store was written by an MLflow older than {mlflow.__version__}, and is left as "
            f"it is. Back it up and run `mlflow db upgrade {shlex.quote(public_uri(uri))}`, "
            "or use another store."
        )
    raise InputError(
        f"The store {public_uri(uri)} was written by an MLflow newer than {mlflow.__version__}. "
        "Run `pip install --upgrade mlflow`, or use another store."
    )
