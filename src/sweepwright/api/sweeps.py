"""`tune`, `sweep` and `resume`: a sweep with a run folder."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sweepwright import __version__
from sweepwright.api.preparing import (
    prepare_code,
    prepare_stored_table,
    stored_settings,
)
from sweepwright.api.result import Result
from sweepwright.api.running import run_sweep
from sweepwright.api.starting import Start, executor_for
from sweepwright.config.loading import (
    load_pipeline,
    merged,
    nested,
    overridden,
    plain_parameters,
)
from sweepwright.config.pipeline import Pipeline, Search
from sweepwright.config.tuned.search import PACING
from sweepwright.core.errors import InputError
from sweepwright.store.archive import FORMAT_VERSION
from sweepwright.store.run import RunFolder
from sweepwright.tracking.address import with_credentials
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.dispatcher import Dispatcher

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
    callback : receives messages, progress and finished trials. By default, a notebook shows them.
    budget : the sweep's clock and stop signal. By default, time counts from this call.
    **options : the command's options, which override the pipeline: data (a path or a frame),
        target, task, metric, time (or time_budget), trials, search, algorithms, workers and seed.
        With no `time` or `trials`, the budget is 60 s, and a grid runs to its end.

    Returns
    -------
    result : a `Result` with the run folder, the summary, the model and the leaderboard.

    Examples
    --------
    >>> result = tune(data="churn.csv", target="churned", time="2m")
    >>> result.summary["estimate"]
    """
    budget = budget or Budget()
    frame = None if isinstance(options.get("data"), str | Path | None) else options.pop("data")
    settings = _settings(pipeline, options, overrides or {})
    source = Path(pipeline).resolve() if isinstance(pipeline, str | Path) else None
    start = Start(out, force, callback, budget, source)
    return start.code(settings, {}) if settings.objective else start.table(settings, frame)


def sweep(
    objective: Callable[..., Any] | Sequence[str] | str,
    parameters: Mapping[str, Any],
    *,
    direction: str | None = None,
    metric: str | None = None,
    repeats: int = 1,
    sampler: Any = None,
    pruner: Any = None,
    out: str | Path | None = None,
    force: bool = False,
    overrides: Mapping[str, Any] | None = None,
    callback: Callback | None = None,
    **options: Any,
) -> Result:
    """Tunes your own training code, and writes a run folder.

    Parameters
    ----------
    objective : a function of the parameters that returns its score, or yields it after each epoch,
        as a number or in a mapping. Or a command, as a list, with "{name}" for a parameter.
    parameters : for each one a value, a list, or a range such as {"low": 1e-4, "high": 1, "log":
        True}. A range may have a "start" to try first, and a "when" that it depends on.
    direction : "minimize" or "maximize". It is required.
    metric : which of the reported values counts, if there are several.
    repeats : runs of each point, each with its own `seed` argument, whose scores are averaged.
    sampler, pruner : Optuna's own objects, in place of ours.
    out, force, overrides, callback : as for `tune`.
    **options : time, trials, search, workers and seed, as for `tune`.

    Returns
    -------
    result : a `Result` with `best_params`, `best_score` and the `leaderboard`.

    Examples
    --------
    >>> def fit(x):
    ...     return (x - 2) ** 2
    >>> sweep(fit, {"x": {"low": -5.0, "high": 5.0}}, direction="minimize", trials=20).best_params
    """
    from sweepwright.tasks.custom.locating import reference_to

    budget, live = Budget(), {"sampler": sampler, "pruner": pruner}
    code: dict[str, Any] = {"metric": metric, "repeats": repeats, "direction": direction}
    if direction is None:
        raise InputError(
            'Pass direction="minimize" or direction="maximize", to say what is better.'
        )
    if callable(objective):
        code["function"], live["function"] = reference_to(objective), objective
    else:
        code["command"] = objective
    pipeline = {"objective": code, "parameters": plain_parameters(parameters)}
    settings = _settings(pipeline, options, overrides or {})
    return Start(out, force, callback, budget).code(settings, live)


def resume(
    run: str | Path,
    *,
    time: float | str | None = None,
    trials: int | None = None,
    as_started: bool = False,
    function: Callable[..., Any] | None = None,
    sampler: Any = None,
    pruner: Any = None,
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
    function : the function of a `sweep`, if it cannot be imported.
    sampler, pruner : Optuna's objects that the `sweep` was given, which a run cannot store.
    callback : receives messages, progress and finished trials. By default, a notebook shows them.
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
        live = {"function": function, "sampler": sampler, "pruner": pruner}
        for name in state.get("optuna_objects", []):
            if live[name] is None and callback:
                callback.message(f"A run cannot store Optuna's {name}, so ours takes over.")
        with executor_for(settings, budget) as executor:
            if settings.objective:
                prepared = prepare_code(settings, None, live)
            else:
                prepared = prepare_stored_table(folder, settings, executor.slots, further.time)
            budget.limit_to(settings.search)
            budget.seconds = _set_goal(folder, further, settings.search)
            budget.trials = folder.state()["goal"]["trials"]
            uri = state["tracking_uri"] and with_credentials(state["tracking_uri"])
            return run_sweep(folder, prepared, Dispatcher(executor, budget), uri, callback)


def _settings(source: Any, options: dict[str, Any], overrides: Mapping[str, Any]) -> Pipeline:
    if unexpected := options.keys() - SHORTHANDS.keys():
        raise TypeError(f"Unexpected keyword argument {unexpected.pop()!r}")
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
