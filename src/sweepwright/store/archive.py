"""Stores a model, or any tree of parts and arrays, as one zip file with no pickle in it.

It holds a stamp, the tree as JSON and the arrays' bytes. A foreign estimator goes through skops.
"""

import json
import pkgutil
import zipfile
from collections.abc import Iterable
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from sweepwright import __version__, models
from sweepwright.core.errors import InputError
from sweepwright.core.files import drafted
from sweepwright.core.task_type import TaskType
from sweepwright.store.foreign import dump_foreign, foreign_types, load_foreign
from sweepwright.store.format_1 import load_format_1
from sweepwright.store.tree import TreeReader, TreeWriter
from sweepwright.tasks.registry import FOLDERS, task_module

FORMAT_VERSION = 2
STAMP, TREE, ARRAYS, FOREIGN = "sweepwright.json", "tree.json", "arrays.bin", "foreign.skops"
STAMPED_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "skops")


def library_versions(extras: Iterable[str] = ()) -> dict[str, str]:
    """The installed versions of the libraries that a model needs."""
    return _stamped_versions() | {name: import_module(name).__version__ for name in extras}


@cache
def _stamped_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in STAMPED_LIBRARIES}


def dump(content: Any, path: Path, extras: Iterable[str] = ()) -> None:
    """Writes `content` to an archive, atomically.

    `extras` names further libraries for the stamp.
    """
    writer = TreeWriter()
    tree = json.dumps(writer.node(content), separators=(",", ":"))
    stamp = {
        "format": FORMAT_VERSION,
        "sweepwright": __version__,
        "libraries": library_versions(extras),
    }
    with drafted(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(STAMP, json.dumps(stamp))
        archive.writestr(TREE, tree)
        archive.writestr(ARRAYS, writer.buffer.getvalue())
        if writer.foreign:
            archive.writestr(FOREIGN, dump_foreign(writer.foreign))


def read_stamp(path: Path) -> dict[str, Any]:
    """Returns an archive's format and library versions. Refuses a damaged or newer file."""
    try:
        with zipfile.ZipFile(path) as archive:
            stamp = json.loads(archive.read(STAMP))
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not a Sweepwright model, or is damaged. Export it again."
        ) from error
    check_format(stamp, path)
    return stamp


def check_format(stamp: dict[str, Any], path: Path) -> None:
    """Raises `InputError` if the stamp's format is newer than this release reads."""
    if stamp["format"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {stamp['format']}, "
            f"and this Sweepwright reads up to {FORMAT_VERSION}. "
            f"Install Sweepwright {stamp.get('sweepwright', '')} or later."
        )


def load(path: Path, trust: Iterable[str] = ()) -> Any:
    """Returns the content of an archive.

    Naming a class in `trust` also trusts the other types of its top-level package.
    """
    stamp = read_stamp(path)
    try:
        if stamp["format"] == 1:
            _import_parts(FOLDERS)
            return load_format_1(path, trust)
        with zipfile.ZipFile(path) as archive:
            is_mixed = FOREIGN in archive.namelist()
            foreign = load_foreign(archive.read(FOREIGN), trust, path) if is_mixed else []
            reader = TreeReader(archive.read(ARRAYS), foreign)
            tree = archive.read(TREE).decode()
            _import_parts(task for task, folder in FOLDERS.items() if f'"tag":"{folder}.' in tree)
            return reader.value(json.loads(tree))
    except InputError:
        raise
    except Exception as error:
        pins = " ".join(f"{name}=={version}" for name, version in stamp["libraries"].items())
        raise InputError(
            f"{path} does not load here ({type(error).__name__}: {error}). "
            "It was saved by Sweepwright "
            f"{stamp['sweepwright']}. Install that, any package of your own that it uses, and: "
            f"pip install {pins}"
        ) from error


def has_foreign(path: Path) -> bool:
    """Whether an archive of today's format holds an estimator that is not ours."""
    with zipfile.ZipFile(path) as archive:
        return FOREIGN in archive.namelist()


def untrusted_types(path: Path) -> list[str]:
    """The types in an archive of today's format that `load` must be told to trust."""
    with zipfile.ZipFile(path) as archive:
        return foreign_types(archive.read(FOREIGN)) if FOREIGN in archive.namelist() else []


def _import_parts(tasks: Iterable[str]) -> None:
    """A class registers its tag when it is imported. A task's tags start with its folder's name."""
    _import_common_parts()
    for task in tasks:
        if task != TaskType.CUSTOM:
            task_module(task, "model")


@cache
def _import_common_parts() -> None:
    for module in pkgutil.walk_packages(models.__path__, f"{models.__name__}."):
        import_module(module.name)
