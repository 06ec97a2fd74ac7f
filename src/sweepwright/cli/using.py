"""Commands that use a model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sweepwright.cli.answers import refuse_as_output, write_answers
from sweepwright.cli.options import (
    TABLES,
    File,
    Force,
    Keep,
    Model,
    Run,
    Sets,
    TableOut,
    Threshold,
    Trust,
    costs_from,
    deciding_model,
    open_run,
    opened,
    reading_from,
    split_names,
)
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import TaskType
from sweepwright.core.terminal import tell


def predict(
    model: Model,
    file: Annotated[
        str | None,
        Argument(metavar="[FILE]", help=f"{TABLES} With none, a forecast's whole horizon."),
    ] = None,
    history: Annotated[
        str | None, Option(help="Forecast from the end of this newer table, with no new search.")
    ] = None,
    out: TableOut = None,
    keep: Keep = "",
    threshold: Threshold = None,
    top: Annotated[
        int | None, Option(min=1, help="Predict the positive class for so many likeliest rows.")
    ] = None,
    interval: Annotated[
        float | None, Option(help="Add bounds that hold this share of true values, such as 0.9.")
    ] = None,
    sets: Sets = None,
    force: Force = False,
    trust: Trust = "",
) -> None:
    """Write one answer for each row of a file, or a forecast's whole horizon."""
    from sweepwright.export.predictions import predictions, whole_horizon, with_top

    refuse_as_output(out, force, {"the table": file, "the history": history, "the model": model})
    loaded = deciding_model(model, trust, threshold, sets)
    reading_from(sets)  # refuses the keys that cannot apply
    if top is not None:
        loaded.require_two_classes("--top")
        if threshold is not None or costs_from(sets):
            raise InputError("--top, --threshold and costs each set the decision. Give one.")
        loaded.about.pop("better_threshold", None)
    if loaded.task is not TaskType.FORECASTING and (history or not file):
        fix = "Leave out --history." if history else "Name a FILE of rows to answer."
        raise InputError(f"This is a {loaded.task} model, and no forecast. {fix}")
    if keep and not file:
        raise InputError("--keep copies columns from a FILE. Name one, or leave it out.")
    if history:
        with opened(history, sets) as (path, reading):
            loaded = loaded.with_history(path, reading, tell)
    if not file:
        return write_answers([whole_horizon(loaded, interval, tell)], out)
    with opened(file, sets) as (path, reading):
        chunks = predictions(loaded, path, reading, split_names(keep), interval, tell)
        write_answers(chunks if top is None else [with_top(chunks, loaded, top)], out)


def explain(
    model: Model,
    file: File,
    reasons: Annotated[int, Option(min=1, help="How many for each row.")] = 3,
    out: TableOut = None,
    keep: Keep = "",
    sets: Sets = None,
    force: Force = False,
    trust: Trust = "",
) -> None:
    """Write each row's prediction with its main reasons, the largest first."""
    from sweepwright.export.predictions import predictions

    refuse_as_output(out, force, {"the table": file, "the model": model})
    loaded, kept = deciding_model(model, trust, None, sets), split_names(keep)
    with opened(file, sets) as (path, reading):
        write_answers(predictions(loaded, path, reading, kept, None, tell, reasons), out)


def export(
    run: Run,
    kind: Annotated[
        str | None,
        Option(
            "--format",
            help="mlflow, skops, onnx, java or docker; files, for your own code. "
            "By default, the ending of --out tells, or else it is mlflow.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(help="A file for skops and onnx, and otherwise a folder.")
    ] = None,
    trial: Annotated[
        int | None, Option(help="Export this trial, refitted on all rows, instead of the winner.")
    ] = None,
    register: Annotated[
        str | None, Option(help="Also put a version in MLflow's registry under this name.")
    ] = None,
    alias: Annotated[
        str | None, Option(help="Move this alias, such as champion, to the registered version.")
    ] = None,
    interval: Annotated[
        float, Option(help="The share of true values that an ONNX regressor's bounds hold.")
    ] = 0.9,
    threshold: Threshold = None,
    force: Force = False,
    trust: Trust = "",
) -> None:
    """Write the winner in a format for shipping."""
    from sweepwright.api import shipping

    shipping.export_run(
        open_run(run),
        kind and kind.lower(),
        out,
        trial=trial,
        register=register,
        alias=alias,
        decide=None if threshold is None else lambda model: model.with_threshold(threshold),
        interval=interval,
        force=force,
        trust=split_names(trust),
        tell=tell,
    )


def serve(
    model: Model,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(help="The port to listen on.")] = 8000,
    token: Annotated[
        str | None,
        Option(envvar="SWEEPWRIGHT_TOKEN", help="What clients send as `Authorization: Bearer`."),
    ] = None,
    workers: Annotated[int, Option(min=1, help="Processes, of which each uses one core.")] = 1,
    trust: Trust = "",
) -> None:
    """Answer POST /predict over HTTP. A replaced file or a moved alias is followed."""
    from sweepwright.serving import server

    server.serve(model, host, port, token, workers, split_names(trust))
