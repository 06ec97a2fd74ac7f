"""Commands that look at a table and search it."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from sweepwright.cli import STARTED
from sweepwright.cli.options import (
    TABLES,
    File,
    Force,
    Json,
    Metric,
    Model,
    Run,
    RunOut,
    Sets,
    Target,
    Time,
    Trials,
    Trust,
    settings_from,
    split_names,
)
from sweepwright.cli.output import show, show_findings, show_json, show_table
from sweepwright.core.terminal import tell

if TYPE_CHECKING:
    from sweepwright.config.pipeline import Pipeline


def inspect(file: File, target: Target = None, sets: Sets = None, as_json: Json = False) -> None:
    """Show what was read, and what looks wrong."""
    found = _inspect(settings_from(sets, file, target))
    if as_json:
        return show_json(found)
    task = f"; the task is {found['task']}" if target else ""
    show(f"{found['rows']:,} rows, {len(found['columns']):,} columns{task}.\n")
    show_table(
        ("column", "kind", "missing", "values"),
        [list(column.values()) for column in found["columns"]],
    )
    if found["findings"]:
        show("\nFindings:")
    elif target:
        show("\nNo findings.")
    else:
        show("\nNo findings. Add --target to look for leaks.")
    show_findings(found["findings"])
    for change in found["changes"]:
        show(change)


def init(
    file: File, target: Annotated[str, Option(help="The column to predict.")], sets: Sets = None
) -> None:
    """Print a commented pipeline for this file."""
    from sweepwright.cli.starter import starter_pipeline

    settings = settings_from(sets, file, target)
    sys.stdout.buffer.write(starter_pipeline(settings, _inspect(settings)).encode() + b"\n")


def tune(
    pipeline: Annotated[
        Path | None, Argument(help="A pipeline file. --data and --target are enough without one.")
    ] = None,
    data: Annotated[str | None, Option(help=TABLES)] = None,
    target: Target = None,
    task: Annotated[
        str | None, Option(help="binary, multiclass, regression, clustering or forecasting.")
    ] = None,
    metric: Metric = None,
    time: Time = None,
    trials: Trials = None,
    search: Annotated[str | None, Option(help="bayes, random or grid.")] = None,
    algorithms: Annotated[str | None, Option(help="Names, with commas between.")] = None,
    workers: Annotated[int | None, Option(help="Fits at a time.")] = None,
    seed: Annotated[int | None, Option(help="Seeds the folds, the search and the fits.")] = None,
    out: RunOut = None,
    sets: Sets = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Search for the best model, or tune your own code.

    With no --time or --trials, the budget is 60 s, and a grid runs to its end.
    """
    from sweepwright.api import sweeps
    from sweepwright.config.loading import parse_overrides

    options: dict[str, Any] = {
        "data": data,
        "target": target,
        "task": task,
        "metric": metric,
        "time": time,
        "trials": trials,
    }
    options |= {"search": search, "algorithms": algorithms, "workers": workers, "seed": seed}
    _sweep(
        partial(
            sweeps.tune,
            pipeline,
            out=out,
            force=force,
            overrides=parse_overrides(sets or []),
            **options,
        ),
        as_json,
    )


def resume(
    run: Run,
    time: Annotated[str | None, Option(help="Further time.")] = None,
    trials: Annotated[int | None, Option(help="Further trials.")] = None,
    as_started: Annotated[
        bool, Option("--as-started", help="Go on although the original pipeline file was edited.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Finish, or extend, a sweep."""
    from sweepwright.api import sweeps

    _sweep(partial(sweeps.resume, run, time=time, trials=trials, as_started=as_started), as_json)


def refit(
    model: Model,
    data: Annotated[str, Option(help=f"The new table. {TABLES}")],
    out: RunOut = None,
    sets: Sets = None,
    force: Force = False,
    trust: Trust = "",
    as_json: Json = False,
) -> None:
    """Fit a model again on new data, with no search."""
    from sweepwright.api import refitting
    from sweepwright.config.loading import parse_overrides

    options: dict[str, Any] = {
        "overrides": parse_overrides(sets or []),
        "trust": split_names(trust),
    }
    _sweep(partial(refitting.refit, model, data, out=out, force=force, **options), as_json)


def schema() -> None:
    """Print the JSON Schema of pipeline files, for editors."""
    from sweepwright.cli.reference import json_schema

    show_json(json_schema())


def _sweep(run: Callable[..., Any], as_json: bool) -> None:
    from sweepwright.api.progress import Display
    from sweepwright.cli.closing import show_summary
    from sweepwright.tuning.budget import Budget

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores belong to the workers
    try:
        with Display() as display:
            summary = run(callback=display, budget=Budget(started=STARTED)).summary
    except KeyboardInterrupt:
        tell(
            "Interrupted before a model was saved. "
            "`sweepwright resume RUN` goes on with a sweep that has its folder."
        )
        raise
    except OSError as error:
        raise OSError(
            f"{error}. Mend that, and `sweepwright resume RUN` goes on from the finished trials."
        ) from error
    if as_json:
        show_json(summary)
    else:
        show_summary(summary)
    raise typer.Exit(130 if summary["status"] == "interrupted" else 0)


def _inspect(settings: Pipeline) -> dict[str, Any]:
    from sweepwright.data.sources import as_file
    from sweepwright.tasks.shared.preparing import inspect_table

    with as_file(settings.data.path, settings.data.query) as path:
        return inspect_table(settings.with_table(path))
