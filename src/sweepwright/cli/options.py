"""Options that several commands take, and what reads them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from sweepwright.config.pipeline import Pipeline
    from sweepwright.store.run import RunFolder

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


def settings_from(
    sets: list[str] | None, file: Path | None = None, target: str | None = None
) -> "Pipeline":
    from sweepwright.config.loading import load_pipeline, parse_overrides

    return load_pipeline(
        None, {"data": {"path": file, "target": target}}, parse_overrides(sets or [])
    )


def open_run(run: Path) -> "RunFolder":
    from sweepwright.store.run import RunFolder

    return RunFolder.open(run)


def load_model(model: str, trust: str) -> Any:
    from sweepwright.runner.loading import load

    return load(model, split_names(trust))


def split_names(text: str) -> list[str]:
    """Splits at commas. A name that holds one goes in double quotes."""
    import csv

    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name]
