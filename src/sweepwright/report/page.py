"""Writes report.html: one file that opens offline."""

from dataclasses import replace
from itertools import chain
from typing import Any

from jinja2 import Environment, PackageLoader

from sweepwright.core.clock import Timer
from sweepwright.core.files import write_text
from sweepwright.report import wording
from sweepwright.report.clusters import cluster_parts
from sweepwright.report.columns import column_parts
from sweepwright.report.errors import classification_parts, regression_parts
from sweepwright.report.forecasts import forecast_parts
from sweepwright.report.parts import Context
from sweepwright.report.search import descent_parts, learning_curves, search_parts
from sweepwright.store.run import RunFolder


def preload_charts() -> None:
    import matplotlib.backends.backend_svg
    import matplotlib.figure  # noqa: F401


def write_report(run: RunFolder, model: Any, evidence: dict[str, Any], timer: Timer) -> None:
    """Parts that `timer` leaves no time for are named in the page instead."""
    summary: dict[str, Any] = run.finished_summary() | {"run": str(run.path)}
    trials = sorted(
        (replace(t, details={}) for t in run.trials()),
        key=lambda t: t.rank(summary["higher_is_better"]),
    )

    def details_of(numbers: list[int]) -> dict[int, dict[str, Any]]:
        return {trial.number: trial.details for trial in run.trials() if trial.number in numbers}

    context = Context(summary, trials, model, evidence, timer, details_of)
    search = list(search_parts(context))
    if summary["task"] == "clustering":
        sections = {"The clusters": list(cluster_parts(context)), "The search": search}
    elif summary["task"] == "forecasting":
        sections = {"The forecast": list(forecast_parts(context)), "The search": search}
    else:
        errors = list(
            (classification_parts if model.task.has_classes else regression_parts)(context)
        )
        sections = {
            "The search": search,
            "The columns": list(column_parts(context)),
            "The errors": errors,
        }
        sections["The training"] = list(chain(descent_parts(context), learning_curves(context)))
    template = Environment(
        loader=PackageLoader("sweepwright.report"), autoescape=True
    ).get_template("report.html")
    page = template.render(
        summary=summary, wording=wording, sections=sections, left_out=context.left_out
    )
    write_text(run.report_file, page)
