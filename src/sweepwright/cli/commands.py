"""The commands and their options."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from sweepwright import __version__
from sweepwright.cli.main import STARTED
from sweepwright.cli.output import show, show_findings, show_json, show_table, tell
from sweepwright.core.errors import InputError
from sweepwright.core.files import drafted, refuse_existing

if TYPE_CHECKING:
    from sweepwright.config.pipeline import Pipeline
    from sweepwright.store.run import RunFolder

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Run = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
Model = Annotated[
    str, Argument(metavar="MODEL", help="A run folder, an export, or a runs:/ or models:/ URI.")
]
File = Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, Parquet, Excel or JSON Lines.")]
Target = Annotated[str | None, Option(help="The column to predict.")]
Time = Annotated[str | None, Option(help="The budget for the whole command, such as 90s or 5m.")]
Trials = Annotated[int | None, Option(help="How many trials to run.")]
Metric = Annotated[str | None, Option(help="A metric's name, or a function's import path.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Force = Annotated[bool, Option("--force", help="Replace what --out holds.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Set a pipeline key, such as data.separator=';'."),
]
Trust = Annotated[
    str, Option(help="Your own classes that the model may hold, with commas between.")
]


def _print_version(asked: bool) -> None:
    if asked:
        show(f"sweepwright {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turns a table into a tuned, tracked, deployable model by the deadline."""


@app.command()
def tune(
    pipeline: Annotated[
        Path | None, Argument(help="A pipeline file. --data and --target are enough without one.")
    ] = None,
    data: Annotated[Path | None, Option(help="The table.")] = None,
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
    out: Annotated[
        Path | None, Option(help="The run folder. A new one under runs/ by default.")
    ] = None,
    sets: Sets = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Search for the best model. With no --time or --trials, the budget is 60 s."""
    from sweepwright.config.loading import parse_overrides
    from sweepwright.runner import sweeps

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


@app.command()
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
    from sweepwright.runner import sweeps

    _sweep(partial(sweeps.resume, run, time=time, trials=trials, as_started=as_started), as_json)


@app.command()
def inspect(file: File, target: Target = None, sets: Sets = None, as_json: Json = False) -> None:
    """Show what was read, and what looks wrong."""
    found = _inspect(_settings(sets, file, target))
    if as_json:
        return show_json(found)
    show(
        f"{found['rows']:,} rows, {len(found['columns']):,} columns"
        + (f"; the task is {found['task']}" if target else "")
        + ".\n"
    )
    show_table(
        ("column", "kind", "missing", "values"),
        [list(column.values()) for column in found["columns"]],
    )
    show(
        "\nFindings:"
        if found["findings"]
        else "\nNo findings." + ("" if target else " Add --target to look for leaks.")
    )
    show_findings(found["findings"])
    for change in found["changes"]:
        show(change)


@app.command()
def init(
    file: File, target: Annotated[str, Option(help="The column to predict.")], sets: Sets = None
) -> None:
    """Print a commented pipeline for this file."""
    from sweepwright.cli.starter import starter_pipeline

    settings = _settings(sets, file, target)
    sys.stdout.buffer.write(starter_pipeline(settings, _inspect(settings)).encode() + b"\n")


@app.command()
def leaderboard(run: Run, as_json: Json = False) -> None:
    """List a sweep's trials, best first."""
    from sweepwright.report.wording import number, settings_text
    from sweepwright.store.leaderboard import run_leaderboard

    rows = run_leaderboard(folder := _open(run))
    if as_json:
        return show_json(rows)
    lines = [
        (
            "" if r["trial"] is None else r["trial"],
            r["algorithm"],
            r["state"],
            number(r["score"]),
            f"{r['seconds']:.2f}",
            settings_text(r),
        )
        for r in rows
    ]
    show_table(
        ("trial", "algorithm", "state", folder.state()["metric"], "seconds", "params"), lines
    )


@app.command()
def predict(
    model: Model,
    file: File,
    out: Annotated[
        Path | None,
        Option(help="A .csv, .tsv, .parquet or .jsonl file. Standard output by default."),
    ] = None,
    keep: Annotated[str, Option(help="Columns to copy to the output, with commas between.")] = "",
    interval: Annotated[
        float | None, Option(help="Add bounds that hold this share of true values, such as 0.9.")
    ] = None,
    sets: Sets = None,
    force: Force = False,
    trust: Trust = "",
) -> None:
    """Write one answer for each row of a file."""
    from sweepwright.export.tables import predictions, write_table

    if out is not None:
        refuse_existing(out, force)
        if out.is_dir():
            raise InputError(f"{out} is a folder. Name a file in --out.")
    chunks = predictions(
        _load(model, trust), file, _settings(sets).data, _names(keep), interval, tell
    )
    if out is not None:
        with drafted(out) as draft:
            write_table(chunks, draft)
        return
    with (
        tempfile.TemporaryDirectory() as folder
    ):  # a bad row late in the file must not leave half an answer
        write_table(chunks, whole := Path(folder) / "predictions.csv")
        with whole.open("rb") as written:
            shutil.copyfileobj(written, sys.stdout.buffer)


@app.command()
def evaluate(
    model: Model,
    file: File,
    metric: Metric = None,
    sets: Sets = None,
    trust: Trust = "",
    as_json: Json = False,
) -> None:
    """Score a model on a file that holds the target."""
    from sweepwright.report.wording import number
    from sweepwright.tasks import assessment

    result = assessment.evaluate(_load(model, trust), file, _settings(sets).data, metric)
    if as_json:
        return show_json(result)
    show(f"{result['metric']} is {number(result['score'])} on {result['rows']:,} rows.\n")
    show_table(
        ("metric", "score"), [(name, number(score)) for name, score in result["metrics"].items()]
    )


@app.command()
def export(
    run: Run,
    kind: Annotated[str, Option("--format", help="mlflow, skops, onnx or java.")] = "mlflow",
    out: Annotated[
        Path | None, Option(help="A folder for mlflow and java, a file for skops and onnx.")
    ] = None,
    trial: Annotated[
        int | None, Option(help="Export this trial, refitted on all rows, instead of the winner.")
    ] = None,
    register: Annotated[
        str | None, Option(help="Also put a version in MLflow's registry under this name.")
    ] = None,
    interval: Annotated[
        float, Option(help="The share of true values that an ONNX regressor's bounds hold.")
    ] = 0.9,
    force: Force = False,
    trust: Trust = "",
) -> None:
    """Write the winner in a format for shipping."""
    from sweepwright.runner import shipping

    shipping.export(
        _open(run),
        kind.lower(),
        out,
        trial=trial,
        register=register,
        interval=interval,
        force=force,
        trust=_names(trust),
        tell=tell,
    )


@app.command()
def serve(
    model: Model,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: int = 8000,
    token: Annotated[
        str | None,
        Option(envvar="SWEEPWRIGHT_TOKEN", help="What clients send as `Authorization: Bearer`."),
    ] = None,
    trust: Trust = "",
) -> None:
    """Answer POST /predict over HTTP."""
    from sweepwright.serving import app as server

    server.check_address(host, token)
    server.serve(_load(model, trust), host, port, token, tell)


@app.command()
def report(run: Run, trust: Trust = "") -> None:
    """Write report.html in full, with the parts that a short budget left out."""
    from sweepwright.core.clock import Clock
    from sweepwright.report.page import write_report
    from sweepwright.store import archive

    (folder := _open(run)).finished_summary()
    with folder.locked():
        write_report(folder, _load(str(run), trust), archive.load(folder.evidence_file), Clock())
    show(str(folder.report_file))


@app.command()
def sync(
    run: Run,
    uri: Annotated[
        str | None, Option(help="Another store than the one that the run records.")
    ] = None,
) -> None:
    """Deliver to MLflow what a tracking outage held back."""
    from sweepwright.runner import shipping

    news = shipping.sync(_open(run), uri)
    show(
        f"MLflow run {news['run_id']} has all {news['delivered']} trials; "
        f"{news['added']} were added now."
    )


@app.command()
def ui(
    run: Annotated[Path | None, Argument(help="Open the store that this run recorded.")] = None,
    port: int = 5000,
) -> None:
    """Start MLflow's UI on the store that tune wrote."""
    from sweepwright.tracking.address import resolve_uri
    from sweepwright.tracking.ui import start_ui

    start_ui(resolve_uri(_open(run).state()["tracking_uri"] if run else None), port, tell)


@app.command()
def schema() -> None:
    """Print the JSON Schema of pipeline files, for editors."""
    from sweepwright.cli.reference import json_schema

    show_json(json_schema())


def _sweep(run: Callable[..., Any], as_json: bool) -> None:
    from sweepwright.cli.closing import show_summary
    from sweepwright.cli.progress import Display

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores belong to the workers
    try:
        with Display() as display:
            summary = run(listener=display, started=STARTED).summary
    except KeyboardInterrupt:
        tell(
            "Interrupted before a model was saved. "
            "`sweepwright resume RUN` goes on with a sweep that has its folder."
        )
        raise
    (show_json if as_json else show_summary)(summary)
    raise typer.Exit(130 if summary["status"] == "interrupted" else 0)


def _settings(
    sets: list[str] | None, file: Path | None = None, target: str | None = None
) -> "Pipeline":
    from sweepwright.config.loading import load_pipeline, parse_overrides

    return load_pipeline(
        None, {"data": {"path": file, "target": target}}, parse_overrides(sets or [])
    )


def _inspect(settings: "Pipeline") -> dict[str, Any]:
    from sweepwright.data.prepare import inspection
    from sweepwright.data.survey import survey_file

    return inspection(survey_file(settings), settings)


def _open(run: Path) -> "RunFolder":
    from sweepwright.store.run import RunFolder

    return RunFolder.open(run)


def _load(model: str, trust: str) -> Any:
    from sweepwright.runner.loading import load

    return load(model, _names(trust))


def _names(text: str) -> list[str]:
    """Splits at commas. A name that holds one goes in double quotes."""
    import csv

    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name]
