"""Commands that use a model."""

import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sweepwright.cli.options import (
    File,
    Force,
    Json,
    Metric,
    Model,
    Run,
    Sets,
    Trust,
    load_model,
    open_run,
    reading_from,
    split_names,
)
from sweepwright.cli.output import show, show_json, show_table, tell
from sweepwright.core.errors import InputError
from sweepwright.core.files import drafted, refuse_existing
from sweepwright.core.task_type import TaskType


def predict(
    model: Model,
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="The rows. With none, a forecast's whole horizon."),
    ] = None,
    history: Annotated[
        Path | None, Option(help="Forecast from the end of this newer table, with no new search.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="A .csv, .tsv, .parquet, .jsonl or .json file. Standard output by default."),
    ] = None,
    keep: Annotated[str, Option(help="Columns to copy to the output, with commas between.")] = "",
    interval: Annotated[
        float | None, Option(help="Add bounds that hold this share of true values, such as 0.9.")
    ] = None,
    sets: Sets = None,
    force: Force = False,
    trust: Trust = "",
) -> None:
    """Write one answer for each row of a file, or a forecast's whole horizon."""
    from sweepwright.export.tables import predictions, whole_horizon, write_table

    if out is not None:
        for source, what in (
            (file, "the table"),
            (history, "the history"),
            (Path(model), "the model"),
        ):
            if source and out.exists() and source.exists() and _holds(source, out):
                raise InputError(f"{out} is {what}, which would be lost. Choose another --out.")
        refuse_existing(out, force)
        if out.is_dir():
            raise InputError(f"{out} is a folder. Name a file in --out.")
    loaded, reading = load_model(model, trust), reading_from(sets)
    if loaded.task is not TaskType.FORECASTING and (history or not file):
        fix = "Leave out --history." if history else "Name a FILE of rows to answer."
        raise InputError(f"This is a {loaded.task} model, and no forecast. {fix}")
    if keep and not file:
        raise InputError("--keep copies columns from a FILE. Name one, or leave it out.")
    if history:
        loaded = loaded.with_history(history, reading, tell)
    chunks: Iterable[Any]
    if file:
        chunks = predictions(loaded, file, reading, split_names(keep), interval, tell)
    else:
        chunks = [whole_horizon(loaded, interval, tell)]
    if out is not None:
        with drafted(out) as draft:
            write_table(chunks, draft)
        return
    # A bad row late in the file must not leave half an answer.
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder) / "predictions.csv"
        write_table(chunks, whole)
        with whole.open("rb") as written:
            shutil.copyfileobj(written, sys.stdout.buffer)


def _holds(source: Path, out: Path) -> bool:
    """Whether `out` is that file, or a part of that Parquet folder, run or exported folder."""
    from sweepwright.data.files import parts_of
    from sweepwright.store.run import RunFolder

    if (source / "MLmodel").exists():
        return out.resolve().is_relative_to(source.resolve())
    run = RunFolder(source)
    return run.owns(out) if run.state_file.exists() else any(map(out.samefile, parts_of(source)))


def evaluate(
    model: Model,
    file: File,
    metric: Metric = None,
    sets: Sets = None,
    trust: Trust = "",
    as_json: Json = False,
) -> None:
    """Score a model on a file that holds the target."""
    from sweepwright.core.figures import number
    from sweepwright.tasks.shared import assessment

    result = assessment.evaluate(load_model(model, trust), file, reading_from(sets), metric, tell)
    if as_json:
        return show_json(result)
    show(f"{result['metric']} is {number(result['score'])} on {result['rows']:,} rows.\n")
    show_table(
        ("metric", "score"), [(name, number(score)) for name, score in result["metrics"].items()]
    )


def export(
    run: Run,
    kind: Annotated[
        str, Option("--format", help="mlflow, skops, onnx or java; files, for your own code.")
    ] = "mlflow",
    out: Annotated[
        Path | None, Option(help="A folder for mlflow, java and files, a file for skops and onnx.")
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
    from sweepwright.api import shipping

    shipping.export(
        open_run(run),
        kind.lower(),
        out,
        trial=trial,
        register=register,
        interval=interval,
        force=force,
        trust=split_names(trust),
        tell=tell,
    )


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
    server.serve(load_model(model, trust), host, port, token, tell)
