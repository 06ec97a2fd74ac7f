"""From a table to its task: the one way, for a file, a frame or an array."""

from types import ModuleType
from typing import TYPE_CHECKING, Any

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.clock import Timer
from sweepwright.data.profiling import TableProfile, profile_table, read_table
from sweepwright.data.tables import Table
from sweepwright.tasks.registry import every_module, task_module

if TYPE_CHECKING:
    from sweepwright.tasks.shared.task import TableTask, TaskOptions


def read_for_task(pipeline: Pipeline, timer: Timer | None = None) -> Table:
    """The pipeline's file, as cells."""
    return read_table(pipeline, _dataset_module(pipeline).roles(pipeline), timer)


def profile_for_task(table: Table, pipeline: Pipeline, finds_ids: bool = True) -> TableProfile:
    """Types the table's columns, and gives them the roles that its task has."""
    return profile_table(table, pipeline, _dataset_module(pipeline).roles(pipeline), finds_ids)


def prepare_task(table: Table, pipeline: Pipeline, options: TaskOptions) -> TableTask:
    """Cleans the table, and plans its validation and its search. It uses the table up."""
    profile = profile_for_task(table, pipeline, options.finds_ids)
    data = _dataset_module(pipeline).prepare(profile, pipeline, options.labels)
    return task_module(data.task, "task").TASK(data, pipeline, options)


def inspect_table(pipeline: Pipeline) -> dict[str, Any]:
    """What was read and what looks wrong, with what each task makes of the table."""
    from sweepwright.data.inspection import inspection

    profile = profile_for_task(read_for_task(pipeline), pipeline)
    found = inspection(profile, pipeline)
    for module in every_module("inspection"):
        found = module.amended(found, profile, pipeline)
    return found


def _dataset_module(pipeline: Pipeline) -> ModuleType:
    return task_module(pipeline.stated_task, "dataset")
