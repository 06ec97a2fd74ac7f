"""Imports what a user names, and what an extra provides."""

import inspect
import pkgutil
import re
import sys
import sysconfig
from annotationlib import Format
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sweepwright.core.errors import InputError


def include_working_folder() -> None:
    """Lets modules be imported from the working folder.

    A console script, unlike `python`, does not look for modules there.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def import_object(path: str) -> Any:
    """The object at a path such as `package.module.Name`. Raises `InputError` if there is none."""
    include_working_folder()
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import {path!r}: {error}. Write it as package.module.Name, and install the "
            "package or run from the folder that holds it."
        ) from error


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """What a function or class takes, even if its annotations name what only type checkers see."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def require_extra(extra: str, module: str) -> None:
    """Raises `InputError`, with how to install `extra`, if `module` is not installed."""
    if find_spec(module) is None:
        raise InputError(
            f"{extra} is not installed. Install Sweepwright with its extra: "
            f'pip install ".[{extra}]" in a clone.'
        )


def is_users_file(file: str) -> bool:
    """Whether code there is the user's own, and not Python's, ours or an installed package's."""
    others = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]), "<frozen")
    return (
        bool(file) and not file.startswith(others) and not re.search("(site|dist)-packages", file)
    )
