"""Tells whether a run's data and search space are still the ones that it started with."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sweepwright.api.loading import load
from sweepwright.config.loading import merged, read_pipeline_file, shareable
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import thinned
from sweepwright.core.errors import InputError, listed
from sweepwright.core.files import is_stream
from sweepwright.core.task_type import TaskType
from sweepwright.store.run import RunFolder

if TYPE_CHECKING:
    from sweepwright.data.dataset import Dataset
    from sweepwright.data.schema import Schema

# These say how a sweep is run, and not what it computes.
FREE_TO_CHANGE = (
    "tracking.",
    "data.path",
    "data.test",
    *(f"search.{key}" for key in ("time", "trials", "workers", "memory", "fit_time", "dask")),
    "search.worker_env",
    "objective.folder",
)


def describe_data(path: Path, rows: int, columns: list[str]) -> dict[str, Any]:
    """Returns a table's file name, SHA-256 digest, row count and column names."""
    from sweepwright.data.files import digest_of

    return {"name": path.name, "digest": digest_of(path), "rows": rows, "columns": columns}


def digest_rows(data: Dataset) -> str:
    """Returns a digest of the table as it was parsed.

    It changes if a release reads the same file as other rows, columns or values.
    """
    arrays = (data.kept, data.y, data.groups, data.times, thinned(data.rows.values, 2000))
    digest = hashlib.sha256(json.dumps([c.name for c in data.schema.inputs]).encode())
    for array in arrays:
        digest.update(b"" if array is None else np.nan_to_num(array, nan=0.5).tobytes())
    digest.update(_terms_of(data.schema).encode())
    return digest.hexdigest()


def _terms_of(schema: Schema) -> str:
    return "".join(f"{text.name} {text.terms} {text.spellings}" for text in schema.texts)


def is_read_as_before(run: RunFolder, data: Dataset, trust: list[str]) -> bool:
    """Whether the run's trials saw these rows. With no digest of them, its model must show it."""
    if digest := run.state()["data"].get("as_read"):
        return digest == digest_rows(data)
    if data.has_time_blocks or data.task is TaskType.FORECASTING:  # such a run had other folds
        return False
    if not run.model_folder.exists() or (summary := run.summary()) is None:
        return False
    model = load(run.path, trust)

    def described(schema: Any, target: Any) -> str:
        columns = [*schema.inputs, *([target.column] if target else [])]
        keys = ("name", "kind", "low", "high", "markers", "levels")
        values = [[getattr(column, key, None) for key in keys] for column in columns]
        return json.dumps(values) + _terms_of(schema)

    then = described(model.schema, getattr(model, "target", None))
    return summary["rows"] == len(data.rows) and then == described(data.schema, data.target)


def refuse_changed_data(run: RunFolder, now: dict[str, Any]) -> None:
    """Raises `InputError` if the data that `now` describes is not what the run started with."""
    then = run.state()["data"]
    if now["digest"] == then["digest"]:
        return
    changes = []
    if now["rows"] != then["rows"]:
        changes.append(f"it had {then['rows']:,} rows and has {now['rows']:,}")
    for verb, first, second in (("lost", then, now), ("gained", now, then)):
        if names := sorted(set(first["columns"]) - set(second["columns"])):
            changes.append(f"it {verb} the column {listed(names)}")
    raise InputError(
        f"The data in {now['name']} has changed since {run.path} started: "
        f"{', and '.join(changes) or 'some cells differ'}. "
        "Restore the file, or start a new sweep with `sweepwright tune`."
    )


def refuse_changed_settings(run: RunFolder, pipeline: Pipeline, ignore_source: bool) -> None:
    """Raises `InputError` if settings that shape the sweep have changed since it started.

    It checks the run's own pipeline file and, unless `ignore_source`, the file it was started from.
    """
    state = run.state()
    # A key that a later release added had its default.
    then = merged(shareable(Pipeline()), state["pipeline"])
    _refuse(then, shareable(pipeline), run.pipeline_file, "Undo the edit")
    source = state["source"] and Path(state["source"])
    if source and source.exists() and not ignore_source:
        fix = "Add --as-started to go on with the earlier settings"
        _refuse(state["source_settings"], source_settings(source), source, fix)


def source_settings(source: Path) -> dict[str, Any]:
    """Returns a pipeline file's own settings, less the keys that may hold credentials."""
    tree = json.loads(json.dumps(read_pipeline_file(source), default=str))
    search = tree.get("search")
    search = {k: v for k, v in search.items() if k != "dask"} if isinstance(search, dict) else {}
    if isinstance(data := tree.get("data"), dict) and is_stream(data.get("path")):
        data["path"] = None
    return {name: tree.get(name) or {} for name in Pipeline.model_fields} | {
        "tracking": {},
        "search": search,
    }


def _refuse(then: dict[str, Any], now: dict[str, Any], path: Path, fix: str) -> None:
    changes = [c for c in _differences(then, now, "") if not c.startswith(FREE_TO_CHANGE)]
    if changes:
        raise InputError(
            f"The search space or settings in {path} have changed since the sweep started: "
            f"{'; '.join(changes[:5])}. {fix}, or start a new sweep with `sweepwright tune`."
        )


def _differences(then: Any, now: Any, key: str) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then | now:
            inner = f"{key}.{name}".lstrip(".")
            if name in then and name in now:
                yield from _differences(then[name], now[name], inner)
            elif (
                name in then
                or key.startswith(("algorithms", "parameters"))
                or now[name] not in (None, [], {})
            ):
                yield f"{inner} was {'removed' if name in then else 'added'}"
    elif then != now:
        yield f"{key} was {then} and is {now}"
