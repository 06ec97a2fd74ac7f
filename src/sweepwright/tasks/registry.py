"""Finds a task's folder. Nothing imports from the folder of a task on a table, but through here.

Each has these modules, which are imported only when needed. `custom` has no table, and so only the
last two.

- `dataset`: `roles(pipeline)` and `prepare(profile, pipeline, labels)`
- `task`: `TASK`, its subclass of `TableTask`, and `ALGORITHMS`
- `model`: the stored classes that predicting needs
- `charts`: `sections(context)`, for the report
- `wording`: `WORDING`, its subclass of `Wording`
- `inspection`, if it recognises its tables: `amended(found, profile, pipeline)`

Its own `PRELOAD` names what a worker imports while the table is being read.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Literal

FOLDERS = {
    "binary": "tabular",
    "multiclass": "tabular",
    "regression": "tabular",
    "clustering": "clustering",
    "forecasting": "forecasting",
    "custom": "custom",
}
Module = Literal["dataset", "task", "model", "charts", "wording", "inspection"]


def task_module(task_type: str | None, name: Module) -> ModuleType:
    """A module of that task's folder. A task that is still to be inferred is a tabular one."""
    return import_module(f"{_package(task_type)}.{name}")


def every_module(name: Module) -> list[ModuleType]:
    """That module of each folder that has it."""
    paths = dict.fromkeys(f"{_package(task_type)}.{name}" for task_type in FOLDERS)
    return [import_module(path) for path in paths if find_spec(path)]


def preload_for(task_type: str | None) -> tuple[str, ...]:
    """The modules that its workers will need."""
    return import_module(_package(task_type)).PRELOAD


def _package(task_type: str | None) -> str:
    return f"sweepwright.tasks.{FOLDERS[task_type] if task_type else 'tabular'}"
