"""The list of commands."""

from typing import Annotated

import typer
from typer import Option

from sweepwright import __version__
from sweepwright.cli import judging, reviewing, sweeping, using
from sweepwright.cli.output import show

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    sweeping.inspect,
    sweeping.init,
    sweeping.tune,
    sweeping.resume,
    sweeping.refit,
    reviewing.leaderboard,
    reviewing.report,
    reviewing.ui,
    reviewing.sync,
    using.predict,
    using.explain,
    judging.evaluate,
    judging.compare,
    judging.drift,
    using.export,
    using.serve,
    sweeping.schema,
):
    app.command()(command)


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
