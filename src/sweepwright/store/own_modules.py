"""Finds the user's own source files that a model needs."""

import ast
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from sweepwright.core.imports import is_users_file


def own_sources(type_names: Iterable[str]) -> dict[str, bytes]:
    """The modules that define these types, and those of the user's that they import, by path.

    Installed packages are left out, and so is a script or a notebook, which cannot be imported.
    """
    pending = [name.rpartition(".")[0] for name in type_names]
    sources: dict[str, bytes] = {}
    while pending:
        name = pending.pop()
        module = sys.modules.get(name)
        file = Path(getattr(module, "__file__", None) or "")
        if name == "__main__" or file.suffix != ".py" or not is_users_file(str(file)):
            continue
        path = name.replace(".", "/") + ("/__init__.py" if file.stem == "__init__" else ".py")
        if path not in sources:
            sources[path] = file.read_bytes()
            package = getattr(module, "__package__", None) or ""
            pending += [name.rpartition(".")[0], *_imported(sources[path], package)]
    return dict(sorted(sources.items()))


def _imported(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from [module, *(f"{module}.{alias.name}" for alias in node.names)]
