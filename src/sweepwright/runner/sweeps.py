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
from sweepwright.config.loading import load_pipeline, merged, nested, overridden, shareable, to_yaml
from sweepwright.config.pipeline import Pipeline, Search
from sweepwright.core.clock import Clock
from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri
from sweepwright.core.task_type import TaskType
from sweepwright.evaluation.executor import Executor
from sweepwright.runner import identity
from sweepwright.runner.executors import start_executor
from sweepwright.runner.loading import load, own_classes
from sweepwright.search.listener import Listener
from sweepwright.store.archive import FORMAT_VERSION
from sweepwright.store.leaderboard import run_leaderboard
from sweepwright.store.run import RunFolder
from sweepwright.tracking.address import resolve_uri, with_credentials

if TYPE_CHECKING:
    from sweepwright.models.base import Model
    from sweepwright.tasks.base import Setup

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
LEAST_SECONDS_TO_FINISH = 8.0


@dataclass(frozen=True)
class Result:
    """A finished or interrupted sweep. `summary` is what `tune --json` prints."""

    path: Path
    summary: dict[str, Any]
    trust: Sequence[str] = ()

    @cached_property
    def model(self) -> "Model":
        return load(self.path, trust=self.trust)

    @property
    def leaderboard(self) -> list[dict[str, Any]]:
        return run_leaderboard(RunFolder(self.path))


def tune(
    pipeline: str | Path | Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    force: bool = False,
    overrides: Mapping[str, Any] | None = None,
    listener: Listener | None = None,
    started: float | None = None,
    **options: Any,
) -> Result:
    """Does what `sweepwright tune` does.

    `options` are the command's: data, target, task, metric, time, trials, search, algorithms,
    workers and seed. `overrides` maps dotted keys to values, as `--set` does.
    """
    started = started or time.monotonic()
    settings = _settings(pipeline, options, overrides or {})
    if out is not None:
        RunFolder(Path(out)).refuse_if_taken(force)
    clock = Clock(settings.search.seconds or math.inf, started)
    with start_executor(settings.search) as executor:
        setup, data = prepare_setup(settings, executor.slots, clock=clock)
        source = Path(pipeline).resolve() if isinstance(pipeline, str | Path) else None
        uri = resolve_uri(settings.tracking.uri) if settings.tracking.enabled else None
        resolved = shareable(settings)
        resolved["task"], resolved["tracking"]["uri"] = (
            setup.data.task.value,
            uri and public_uri(uri),
        )
        resolved["search"] |= {
            "time": settings.search.seconds,
            "metric": settings.search.metric or setup.metric.name,
        }
        state = {
            "id": uuid.uuid4().hex,
            "started_at": time.time(),
            "task": setup.data.task.value,
            "metric": setup.metric.name,
            "higher_is_better": setup.metric.higher_is_better,
            "tracking_uri": resolved["tracking"]["uri"],
            "experiment": settings.tracking.experiment,
            "data": data | {"as_read": identity.digest_rows(setup.data)},
            "plan": setup.plan,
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
                return _record(run, setup, settings, executor, clock, uri, listener or Listener())


def resume(
    run: str | Path,
    *,
    time: float | str | None = None,
    trials: int | None = None,
    as_started: bool = False,
    listener: Listener | None = None,
    started: float | None = None,
) -> Result:
    """Finishes a sweep or, given a further `time` or number of `trials`, extends it."""
    clock = Clock() if started is None else Clock(started=started)
    further = load_pipeline(None, {"search": {"time": time, "trials": trials}}).search
    folder = RunFolder.open(Path(run))
    with folder.locked():
        folder.repair()
        settings = stored_settings(folder, as_started)
        state = folder.state()
        with start_executor(settings.search) as executor:
            setup = stored_setup(folder, settings)
            if not identity.is_read_as_before(folder, setup.data, own_classes(settings)):
                _outdate_checkpoints(folder, setup, further.time, executor.slots)
            seconds = _set_goal(folder, further, settings.search)
            uri = state["tracking_uri"] and with_credentials(state["tracking_uri"])
            return _record(
                folder,
                setup,
                settings,
                executor,
                replace(clock, budget=seconds),
                uri,
                listener or Listener(),
            )


def stored_settings(run: RunFolder, as_started: bool) -> Pipeline:
    if not run.pipeline_file.exists():
        run.pipeline_file.write_text(to_yaml(run.state()["pipeline"]), encoding="utf-8")
    settings = load_pipeline(run.pipeline_file, {})
    identity.refuse_changed_settings(run, settings, as_started)
    return settings


def stored_setup(run: RunFolder, settings: Pipeline) -> "Setup":
    return prepare_setup(settings, 1, run)[0]


def prepare_setup(
    settings: Pipeline, workers: int, run: RunFolder | None = None, clock: Clock | None = None
) -> tuple["Setup", dict[str, Any]]:
    from sweepwright.data.prepare import prepare
    from sweepwright.data.profiling import profile_table, read_table
    from sweepwright.tasks.base import Resources
    from sweepwright.tasks.registry import make_setup

    table = read_table(settings, clock)
    assert settings.data.path is not None
    described = identity.describe_data(settings.data.path, table.rows, list(table.columns))
    if run is not None:
        identity.refuse_changed_data(run, described)
    data = prepare(profile_table(table, settings), settings)
    plan = run.state()["plan"] if run else None
    resources = Resources(settings.search.pacing_seconds, workers, plan)
    return make_setup(data, settings, resources), described


def _settings(source: Any, options: dict[str, Any], overrides: Mapping[str, Any]) -> Pipeline:
    if unexpected := options.keys() - SHORTHANDS.keys():
        raise TypeError(f"tune() got an unexpected keyword argument {unexpected.pop()!r}")
    if isinstance(names := options.get("algorithms"), str):
        options["algorithms"] = [name.strip() for name in names.split(",") if name.strip()]
    tree: dict[str, Any] = {}
    for key, value in options.items():
        tree = merged(tree, nested(SHORTHANDS[key], value)) if value is not None else tree
    further: dict[str, Any] = {}
    for key, value in overrides.items():
        further = overridden(further, nested(key, value))
    settings = load_pipeline(source, tree, further)
    if settings.forecast and settings.task is None:
        settings = settings.model_copy(update={"task": TaskType.FORECASTING})
    if (settings.task is TaskType.FORECASTING) != (settings.forecast is not None):
        raise InputError(
            "Forecasting, and no other task, takes the forecast section. "
            "Use --task forecasting with "
            "--set forecast.time=COLUMN --set forecast.horizon=STEPS."
        )
    return settings


def _outdate_checkpoints(run: RunFolder, setup: "Setup", seconds: float | None, slots: int) -> None:
    """Models of a table that was read in another way are of no use, so the sweep refits them."""
    from sweepwright.runner.engine import REFIT_SHARE, worth_refitting

    trials = worth_refitting(list(run.trials()), setup)
    needed = sum(trial.seconds for trial in trials) / slots / REFIT_SHARE
    if seconds and needed > seconds and run.model_folder.exists():
        raise InputError(
            f"This release reads the table of {run.path} in another way, so its best trials "
            f"must be fitted again. Give --time {math.ceil(needed)}s or more, or --trials."
        )
    run.clear_checkpoints()
    run.update_state(data=run.state()["data"] | {"as_read": identity.digest_rows(setup.data)})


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
    return further.time or (
        max(goal["seconds"] - spent, LEAST_SECONDS_TO_FINISH) if goal["seconds"] else math.inf
    )


def _record(
    run: RunFolder,
    setup: "Setup",
    settings: Pipeline,
    executor: Executor,
    clock: Clock,
    uri: str | None,
    display: Listener,
) -> Result:
    from sweepwright.runner.engine import run_sweep
    from sweepwright.runner.recording import Recorder
    from sweepwright.search.coordinator import Budget
    from sweepwright.store.checkpoints import read_entries

    trust = own_classes(settings)
    earlier = sorted(
        (replace(trial, details={}) for trial in run.trials()), key=lambda trial: trial.number
    )
    spent = max((trial.sweep_seconds for trial in earlier), default=0.0)
    budget = Budget(
        clock, run.state()["goal"]["trials"], settings.search.fit_time, earlier_seconds=spent
    )
    display.message(f"Run folder: {run.path}")
    entries = read_entries(run, earlier, trust)
    with (
        _stopping_on_signals(budget.stop),
        closing(Recorder(run, uri, display, clock, len(earlier))) as recorder,
    ):
        try:
            sweep = run_sweep(setup, settings, executor, budget, recorder, earlier, entries)
        except InputError:
            if run.trials_file.exists():
                recorder.deliver(Clock(clock.left))
            raise
        summary = recorder.save(sweep)
    run.drop_replaced()
    run.update_state(finished=summary["status"] == "finished")
    return Result(run.path, summary, trust)


@contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM ends the search and saves the model. A second ends everything."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    first: list[Clock] = []

    def handle(number: int, frame: Any) -> None:
        # A wrapper such as make may pass on a signal that this process has had already.
        if first and first[0].expired:
            raise KeyboardInterrupt
        first.append(Clock(0.5))
        stop.set()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
