"""`tune` and `resume`: a sweep with a run folder."""

import math
import signal
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sweepwright import __version__
from sweepwright.api import identity
from sweepwright.api.loading import load, own_classes
from sweepwright.config.loading import load_pipeline, merged, nested, overridden, shareable, to_yaml
from sweepwright.config.pipeline import Pipeline, Search
from sweepwright.config.tuned import tuned_values
from sweepwright.config.tuned.search import PACING
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri
from sweepwright.store.archive import FORMAT_VERSION
from sweepwright.store.leaderboard import run_leaderboard
from sweepwright.store.run import RunFolder
from sweepwright.tasks.registry import preload_for
from sweepwright.tracking.address import resolve_uri, with_credentials
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.executors.start import start_executor

if TYPE_CHECKING:
    from sweepwright.models.base import Model
    from sweepwright.tasks.shared.task import TableTask

SHORTHANDS = {
    "data": "data.path",
    "target": "data.target",
    "task": "task",
    "metric": "search.metric",
    "time": "search.time",
    "time_budget": "search.time",
    "trials": "search.trials",
    "search": "search.method",
    "algorithms": "algorithms",
    "workers": "search.workers",
    "seed": "search.seed",
}


@dataclass(frozen=True)
class Result:
    """A finished or interrupted sweep, as `tune` and `resume` return it.

    Attributes
    ----------
    path : the run folder.
    summary : what `sweepwright tune --json` prints, such as the winner and its estimated score.
    trust : the classes of your own that the model may hold.
    model : the winning model, loaded on first use.
    leaderboard : the trials, best first.

    Examples
    --------
    >>> result = tune(data="churn.csv", target="churned")
    >>> result.model.predict(new_rows)
    """

    path: Path
    summary: dict[str, Any]
    trust: Sequence[str] = ()

    @cached_property
    def model(self) -> "Model":
        """The winning model, loaded from the run folder on first use."""
        return load(self.path, trust=self.trust)

    @property
    def leaderboard(self) -> list[dict[str, Any]]:
        """One row for each trial, and one for the ensemble if there is one, best first."""
        return run_leaderboard(RunFolder(self.path))


def tune(
    pipeline: str | Path | Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    force: bool = False,
    overrides: Mapping[str, Any] | None = None,
    callback: Callback | None = None,
    budget: Budget | None = None,
    **options: Any,
) -> Result:
    """Searches for the best model and writes a run folder, as `sweepwright tune` does.

    Parameters
    ----------
    pipeline : a pipeline file or mapping. `data` and `target` are enough without one.
    out : the run folder. A new one under runs/ by default.
    force : replace the run that `out` holds.
    overrides : a mapping from dotted keys to values, as with `--set`.
    callback : receives messages, progress and finished trials. Nothing is shown by default.
    budget : the sweep's clock and stop signal. By default, time counts from this call.
    **options : the command's options, which override the pipeline: data (a path), target, task,
        metric, time (or time_budget), trials, search, algorithms, workers and seed. With no
        `time` or `trials`, the budget is 60 s, and a grid runs to its end.

    Returns
    -------
    result : a `Result` with the run folder, the summary, the model and the leaderboard.

    Examples
    --------
    >>> result = tune(data="churn.csv", target="churned", time="2m")
    >>> result.summary["estimate"]
    """
    budget = budget or Budget()
    settings = _settings(pipeline, options, overrides or {})
    if out is not None:
        RunFolder(Path(out)).refuse_if_taken(force)
    budget.limit_to(settings.search)
    with start_executor(settings.search, preload_for(settings.task), budget.clock) as executor:
        task, data = _read_task(settings, executor.slots, timer=budget)
        source = Path(pipeline).resolve() if isinstance(pipeline, str | Path) else None
        uri = resolve_uri(settings.tracking.uri) if settings.tracking.enabled else None
        resolved = shareable(settings)
        resolved["task"], resolved["tracking"]["uri"] = (
            task.data.task.value,
            uri and public_uri(uri),
        )
        resolved["search"] |= {
            "time": settings.search.seconds,
            "metric": settings.search.metric or task.metric.name,
        }
        state = {
            "id": uuid.uuid4().hex,
            "started_at": time.time(),
            "task": task.data.task.value,
            "metric": task.metric.name,
            "higher_is_better": task.metric.higher_is_better,
            "tracking_uri": resolved["tracking"]["uri"],
            "experiment": settings.tracking.experiment,
            "data": data | {"as_read": identity.digest_rows(task.data)},
            "plan": task.plan,
            "tuned": tuned_values(),
            "goal": {"trials": settings.search.trials, "seconds": settings.search.seconds},
            "pipeline": resolved,
            "source": source and str(source),
            "source_settings": source and identity.source_settings(source),
        }
        run = (
            RunFolder(Path(out))
            if out is not None
            else RunFolder.new(source.stem if source else data["name"].partition(".")[0])
        )
        with run.locked():
            run.refuse_if_taken(force)
            with run.begun(to_yaml(resolved), state):
                return _record(run, task, settings, Dispatcher(executor, budget), uri, callback)


def resume(
    run: str | Path,
    *,
    time: float | str | None = None,
    trials: int | None = None,
    as_started: bool = False,
    callback: Callback | None = None,
    budget: Budget | None = None,
) -> Result:
    """Finishes an interrupted sweep, or extends one, as `sweepwright resume` does.

    Parameters
    ----------
    run : the run folder. Its data and search space must not have changed.
    time : further time, as seconds or a text such as "5m".
    trials : how many further trials to run.
    as_started : go on although the original pipeline file was edited.
    callback : receives messages, progress and finished trials. Nothing is shown by default.
    budget : the sweep's clock and stop signal. By default, time counts from this call.

    Returns
    -------
    result : a `Result` with the run folder, the summary, the model and the leaderboard.

    Examples
    --------
    >>> result = resume("runs/churn", trials=20)
    """
    budget = budget or Budget()
    further = load_pipeline(None, {"search": {"time": time, "trials": trials}}).search
    folder = RunFolder.open(Path(run))
    with folder.locked():
        folder.repair()
        settings = stored_settings(folder, as_started)
        state = folder.state()
        with start_executor(settings.search, preload_for(settings.task), budget.clock) as executor:
            task = stored_task(folder, settings)
            if not identity.is_read_as_before(folder, task.data, own_classes(settings)):
                _outdate_checkpoints(folder, task, further.time, executor.slots)
            budget.limit_to(settings.search)
            budget.seconds = _set_goal(folder, further, settings.search)
            budget.trials = folder.state()["goal"]["trials"]
            uri = state["tracking_uri"] and with_credentials(state["tracking_uri"])
            return _record(folder, task, settings, Dispatcher(executor, budget), uri, callback)


def stored_settings(run: RunFolder, as_started: bool) -> Pipeline:
    """Returns a run's pipeline, and raises `InputError` if its settings have changed.

    With `as_started`, edits to the file that the run was started from are ignored.
    """
    if not run.pipeline_file.exists():
        run.pipeline_file.write_text(to_yaml(run.state()["pipeline"]), encoding="utf-8")
    settings = load_pipeline(run.pipeline_file, {})
    identity.refuse_changed_settings(run, settings, as_started)
    return settings


def stored_task(run: RunFolder, settings: Pipeline) -> "TableTask":
    """Reads a run's data again and returns its task. Raises `InputError` if the data changed."""
    return _read_task(settings, 1, run)[0]


def _read_task(
    settings: Pipeline, workers: int, run: RunFolder | None = None, timer: Timer | None = None
) -> tuple["TableTask", dict[str, Any]]:
    from sweepwright.tasks.shared.preparing import prepare_task, read_for_task
    from sweepwright.tasks.shared.task import TaskOptions

    table = read_for_task(settings, timer)
    assert settings.data.path is not None
    described = identity.describe_data(settings.data.path, table.rows, list(table.columns))
    if run is not None:
        identity.refuse_changed_data(run, described)
    options = TaskOptions(workers, run.state()["plan"] if run else None)
    return prepare_task(table, settings, options), described


def _settings(source: Any, options: dict[str, Any], overrides: Mapping[str, Any]) -> Pipeline:
    if unexpected := options.keys() - SHORTHANDS.keys():
        raise TypeError(f"tune() got an unexpected keyword argument {unexpected.pop()!r}")
    if isinstance(names := options.get("algorithms"), str):
        options["algorithms"] = [name.strip() for name in names.split(",") if name.strip()]
    tree: dict[str, Any] = {}
    for key, value in options.items():
        if value is not None:
            tree = merged(tree, nested(SHORTHANDS[key], value))
    further: dict[str, Any] = {}
    for key, value in overrides.items():
        further = overridden(further, nested(key, value))
    return load_pipeline(source, tree, further).with_task()


def _outdate_checkpoints(
    run: RunFolder, task: "TableTask", seconds: float | None, slots: int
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


def _set_goal(run: RunFolder, further: Search, search: Search) -> float:
    """Stores what the whole sweep should now come to, and returns the seconds from now."""
    done = [trial.sweep_seconds for trial in run.trials()]
    spent, state = max(done, default=0.0), run.state()
    goal = state["goal"]
    if further.time or further.trials:
        goal = {
            "trials": further.trials and len(done) + further.trials,
            "seconds": further.time and spent + further.time,
        }
    elif state.get("finished") and search.method != "grid":
        goal = {"trials": len(done), "seconds": None}
    elif state.get("finished"):
        goal = {"trials": None, "seconds": None}
    # The checkpoints and the model that it now writes are of today's format.
    run.update_state(goal=goal, finished=False, format=FORMAT_VERSION, sweepwright=__version__)
    if further.time:
        return further.time
    if goal["seconds"]:
        return max(goal["seconds"] - spent, PACING.resume_seconds)
    return math.inf


def _record(
    run: RunFolder,
    task: "TableTask",
    settings: Pipeline,
    dispatcher: Dispatcher,
    uri: str | None,
    display: Callback | None,
) -> Result:
    from sweepwright.api.recording import Recorder
    from sweepwright.tasks.base import Runtime
    from sweepwright.tasks.shared.sweep import TableSweep

    trust, budget, display = own_classes(settings), dispatcher.budget, display or Callback()
    earlier = [replace(trial, details={}) for trial in run.trials()]
    earlier.sort(key=lambda trial: trial.number)
    budget.earlier_seconds = max((trial.sweep_seconds for trial in earlier), default=0.0)
    display.message(f"Run folder: {run.path}")
    with (
        _stopping_on_signals(budget.stop),
        closing(Recorder(run, uri, display, dispatcher, trust)) as recorder,
    ):
        runtime = Runtime(dispatcher, recorder, recorder.checkpointer, earlier, recorder.rehearse)
        try:
            conclusion = TableSweep(task, runtime).run()
        except InputError:
            recorder.checkpointer.flush()
            if run.trials_file.exists():
                recorder.finish_export()
            raise
        summary = recorder.save(conclusion)
    run.drop_replaced()
    run.update_state(finished=summary["status"] == "finished")
    return Result(run.path, summary, trust)


@contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM ends the search and saves the model. A second ends everything."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    first: list[Timer] = []

    def handle(number: int, frame: Any) -> None:
        # A wrapper such as make may pass on a signal that this process has had already.
        if first and first[0].expired:
            raise KeyboardInterrupt
        first.append(Timer(0.5))
        stop.set()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
