"""Commands that show a run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sweepwright.cli.options import Json, Run, Trust, load_model, open_run
from sweepwright.cli.output import show, show_json, show_table
from sweepwright.core.terminal import tell


def leaderboard(run: Run, as_json: Json = False) -> None:
    """List a sweep's trials, best first."""
    from sweepwright.core.figures import number
    from sweepwright.store.leaderboard import run_leaderboard
    from sweepwright.tasks.wording import settings_text

    folder = open_run(run)
    rows = run_leaderboard(folder)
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


def report(run: Run, trust: Trust = "") -> None:
    """Write report.html again, with any further charts that the sweep had no time for."""
    from sweepwright.core.clock import Timer
    from sweepwright.report.page import write_report
    from sweepwright.store import archive

    folder = open_run(run)
    folder.finished_summary()  # refuses a run that has no model
    with folder.locked():
        model, evidence = None, {}
        if folder.has_table():
            model, evidence = load_model(str(run), trust), archive.load(folder.evidence_file)
        write_report(folder, model, evidence, Timer())
    show(str(folder.report_file))


def sync(
    run: Run,
    uri: Annotated[
        str | None, Option(help="Another store than the one that the run records.")
    ] = None,
) -> None:
    """Deliver to MLflow what a tracking outage held back."""
    from sweepwright.api import shipping

    news = shipping.sync(open_run(run), uri)
    show(
        f"MLflow run {news['run_id']} has all {news['delivered']} trials; "
        f"{news['added']} were added now."
    )


def ui(
    run: Annotated[Path | None, Argument(help="Open the store that this run recorded.")] = None,
    port: Annotated[int, Option(help="The port to listen on.")] = 5000,
) -> None:
    """Start MLflow's UI on the store that tune wrote."""
    from sweepwright.tracking.ui import start_ui

    start_ui(open_run(run) if run else None, port, tell)
