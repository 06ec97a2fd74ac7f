"""Options that several commands take, and what reads them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from sweepwright.config.pipeline import Costs, Pipeline, Reading
    from sweepwright.store.run import RunFolder

Run = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
Model = Annotated[
    str, Argument(metavar="MODEL", help="A run folder, an export, or a runs:/ or models:/ URI.")
]
TABLES = "CSV, TSV, Parquet, Excel or JSON Lines; - for standard input; or a database's URL."
File = Annotated[str, Argument(metavar="FILE", help=TABLES)]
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
TableOut = Annotated[
    Path | None,
    Option(help="A .csv, .tsv, .parquet, .jsonl or .json file. Standard output by default."),
]
RunOut = Annotated[Path | None, Option(help="The run folder. A new one under runs/ by default.")]
Keep = Annotated[str, Option(help="Columns to copy to the output, with commas between.")]
Threshold = Annotated[
    float | None, Option(help="Predict the positive class when its probability is over this.")
]
Trust = Annotated[
    str, Option(help="Your own classes that the model may hold, with commas between.")
]


def settings_from(
    sets: list[str] | None, file: str | None = None, target: str | None = None
) -> Pipeline:
    """Returns the pipeline that a file, a target and `--set` options describe."""
    from sweepwright.config.loading import load_pipeline, parse_overrides

    return load_pipeline(
        None, {"data": {"path": file, "target": target}}, parse_overrides(sets or [])
    )


def reading_from(sets: list[str] | None) -> Reading:
    """Returns the file-reading settings in `--set`, and refuses any other but `costs`.

    It serves commands that use a finished model, to which no other setting can apply.
    """
    from sweepwright.config.loading import parse_overrides
    from sweepwright.config.pipeline import Reading
    from sweepwright.core.errors import InputError

    reading = settings_from(sets).data
    for section, content in parse_overrides(sets or []).items():
        keys = [f"data.{key}" for key in content or ()] if section == "data" else [section]
        for key in keys:
            if key.removeprefix("data.") not in [*Reading.model_fields, "costs"]:
                allowed = ", ".join(f"data.{name}" for name in Reading.model_fields)
                raise InputError(
                    f"{key} is fixed once a model is trained, so set it in `sweepwright tune`. "
                    f"Here --set takes costs, and how the file is read: {allowed}."
                )
    return reading


def open_run(run: Path) -> RunFolder:
    """Opens an existing run folder."""
    from sweepwright.store.run import RunFolder

    return RunFolder.open(run)


def load_model(model: str, trust: str) -> Any:
    """Loads a model, trusting the comma-separated class names in `trust`."""
    from sweepwright.api.loading import load

    return load(model, split_names(trust))


@contextmanager
def opened(file: str, sets: list[str] | None) -> Iterator[tuple[Path, Reading]]:
    """Yields a FILE as a path, with how to read it."""
    from sweepwright.data.sources import as_file

    reading = reading_from(sets)
    with as_file(file, reading.query) as path:
        yield path, reading


def costs_from(sets: list[str] | None) -> Costs | None:
    """Returns the costs in `--set`, if there are any."""
    return settings_from(sets).costs


def deciding_model(model: str, trust: str, threshold: float | None, sets: list[str] | None) -> Any:
    """Loads a model, with the threshold that was given or that new costs call for."""
    loaded, costs = load_model(model, trust), costs_from(sets)
    if costs:
        loaded.require_two_classes("costs")
        loaded = loaded.with_costs(costs.false_positive, costs.false_negative)
    return loaded if threshold is None else loaded.with_threshold(threshold)


def split_names(text: str) -> list[str]:
    """Splits at commas. A name that holds one goes in double quotes."""
    import csv

    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name]
