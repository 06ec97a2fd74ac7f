"""From a pipeline to a sweep that is ready to run, for a new run or for a stored one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sweepwright.api import identity
from sweepwright.config.loading import load_pipeline, to_yaml
from sweepwright.config.own_estimators import objects_in, own_classes, with_objects
from sweepwright.config.pipeline import Pipeline
from sweepwright.config.tuned.search import PACING
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import TaskType
from sweepwright.store import archive
from sweepwright.store.run import RunFolder

if TYPE_CHECKING:
    from sweepwright.data.tables import Table
    from sweepwright.tasks.base import Conclusion, Runtime
    from sweepwright.tasks.shared.task import TableTask


@dataclass(frozen=True)
class Prepared:
    """A checked sweep.

    Attributes
    ----------
    name : what a new run folder is called, if no pipeline file names it.
    sweep : runs it. None once it has run.
    state : what the run's state holds of its task.
    resolved : what was inferred, as a layer over its pipeline.
    trust : the user's classes that its models may hold.
    """

    name: str
    sweep: Callable[[Runtime], Conclusion] | None
    state: dict[str, Any]
    resolved: dict[str, Any]
    trust: list[str]


def prepare_code(settings: Pipeline, source: Path | None, live: Mapping[str, Any]) -> Prepared:
    """For the user's own code. `live` has what a Python caller gave as objects."""
    from sweepwright.tasks.custom.sweep import CodeSweep, LiveObjects

    sweep = CodeSweep(settings, source, LiveObjects(**live))
    state = {
        "task": TaskType.CUSTOM.value,
        "metric": sweep.scoring.metric_name,
        "higher_is_better": sweep.scoring.higher_is_better,
        "data": None,
        "optuna_objects": [name for name in ("sampler", "pruner") if live.get(name)],
    }
    resolved = {"objective": {"folder": str(sweep.objective.working_folder)}}
    return Prepared(sweep.objective.name, sweep.run, state, resolved, [])


def prepare_table(settings: Pipeline, workers: int, timer: Timer) -> Prepared:
    """Reads the table of a new run."""
    return prepared_task(*_read_task(settings, workers, timer=timer))


def prepare_stored_table(
    run: RunFolder, settings: Pipeline, workers: int, seconds: float | None
) -> Prepared:
    """Reads a run's table again, for a resume of so many `seconds`."""
    task, data = _read_task(settings, 1, run)
    if not identity.is_read_as_before(run, task.data, own_classes(settings.algorithms)):
        _outdate_checkpoints(run, task, seconds, workers)
    return prepared_task(task, data)


def prepared_task(task: TableTask, data: dict[str, Any]) -> Prepared:
    """The sweep of a task whose table `data` describes."""
    from sweepwright.tasks.shared.sweep import TableSweep

    def sweep(runtime: Runtime) -> Conclusion:
        return TableSweep(task, runtime).run()

    state = {
        "task": task.data.task.value,
        "metric": task.metric.name,
        "higher_is_better": task.metric.higher_is_better,
        "data": data | {"as_read": identity.digest_rows(task.data)},
        "plan": task.plan,
    }
    resolved = {"search": {"metric": task.pipeline.search.metric or task.metric.name}}
    return Prepared(data["name"], sweep, state, resolved, own_classes(task.pipeline.algorithms))


def stored_settings(run: RunFolder, as_started: bool) -> Pipeline:
    """Returns a run's pipeline, and raises `InputError` if its settings have changed.

    With `as_started`, edits to the file that the run was started from are ignored.
    """
    if not run.pipeline_file.exists():
        run.pipeline_file.write_text(to_yaml(run.state()["pipeline"]), encoding="utf-8")
    settings = load_pipeline(run.pipeline_file, {})
    identity.refuse_changed_settings(run, settings, as_started)
    if not run.estimators_file.exists():
        return settings
    objects = archive.load(run.estimators_file, own_classes(settings.algorithms))
    return settings.model_copy(update={"algorithms": with_objects(settings.algorithms, objects)})


def store_estimators(run: RunFolder, settings: Pipeline) -> None:
    """Keeps those that were given as objects, and shows now that their models can be stored."""
    if not (objects := objects_in(settings.algorithms)):
        return
    archive.dump(objects, run.estimators_file)
    try:
        archive.load(run.estimators_file, own_classes(settings.algorithms))
    except InputError as error:
        raise InputError(
            f"An estimator in algorithms cannot be stored in a run: {error.__cause__ or error}. "
            "Define its classes and functions at the top of a module, with no lambda."
        ) from error


def stored_task(run: RunFolder, settings: Pipeline) -> TableTask:
    """Reads a run's data again and returns its task. Raises `InputError` if the data changed."""
    return _read_task(settings, 1, run)[0]


def read_described(settings: Pipeline, timer: Timer | None = None) -> tuple[Table, dict[str, Any]]:
    """The pipeline's table, and what a run records of it."""
    from sweepwright.tasks.shared.preparing import read_for_task

    table = read_for_task(settings, timer)
    assert isinstance(settings.data.path, Path)
    return table, identity.describe_data(settings.data.path, table.rows, list(table.columns))


def _read_task(
    settings: Pipeline, workers: int, run: RunFolder | None = None, timer: Timer | None = None
) -> tuple[TableTask, dict[str, Any]]:
    from sweepwright.tasks.shared.preparing import prepare_task
    from sweepwright.tasks.shared.task import TaskOptions

    if run is not None and not isinstance(settings.data.path, Path):
        raise InputError(
            f"{run.path} was saved from an estimator, so it has no table to fit on again. "
            f"Use `sweepwright refit {run.path} --data FILE`, or tune anew."
        )
    table, described = read_described(settings, timer)
    if run is not None:
        identity.refuse_changed_data(run, described)
    options = TaskOptions(workers, run.state()["plan"] if run else None)
    return prepare_task(table, settings, options), described


def _outdate_checkpoints(
    run: RunFolder, task: TableTask, seconds: float | None, slots: int
) -> None:
    """Models of a table that was read in another way are of no use, so the sweep refits them."""
    from sweepwright.tasks.shared.sweep import worth_refitting

    trials = worth_refitting(run.trials(), task.metric)
    needed = sum(trial.seconds for trial in trials) / slots / PACING.refit_share
    if seconds and needed > seconds and run.model_folder.exists():
        raise InputError(
            f"This release reads the table of {run.path} in another way, so its best trials "
            f"must be fitted again. Give --time {math.ceil(needed)}s or more, or --trials."
        )
    run.clear_checkpoints()
    run.update_state(data=run.state()["data"] | {"as_read": identity.digest_rows(task.data)})
