"""Writes report.html: one file that opens offline."""

from dataclasses import replace
from typing import Any

from jinja2 import Environment, PackageLoader, Template

from sweepwright.core.clock import Timer
from sweepwright.core.files import write_text
from sweepwright.store.run import RunFolder
from sweepwright.tasks.charts import Context
from sweepwright.tasks.registry import task_module
from sweepwright.tasks.wording import wording_of


def preload_charts() -> None:
    """Imports Matplotlib ahead of time, so that the report need not wait for it."""
    import matplotlib.backends.backend_svg
    import matplotlib.figure  # noqa: F401


def write_report(run: RunFolder, model: Any, evidence: dict[str, Any], timer: Timer) -> None:
    """Writes a run's report.html.

    Further parts that `timer` leaves no time for are named in the page instead.
    """
    summary: dict[str, Any] = run.finished_summary() | {"run": str(run.path)}
    trials = sorted(
        (replace(t, details={}) for t in run.trials()),
        key=lambda t: t.rank(summary["higher_is_better"]),
    )

    def details_of(numbers: list[int]) -> dict[int, dict[str, Any]]:
        return {trial.number: trial.details for trial in run.trials() if trial.number in numbers}

    context = Context(summary, trials, model, evidence, timer, details_of)
    sections = task_module(summary["task"], "charts").sections(context)
    page = _template("report.html").render(
        summary=summary, wording=wording_of(summary), sections=sections, left_out=context.left_out
    )
    write_text(run.report_file, page)


def summary_html(summary: dict[str, Any]) -> str:
    """The top of the report, for a notebook."""
    return _template("notebook.html").render(summary=summary, wording=wording_of(summary))


def _template(name: str) -> Template:
    environment = Environment(loader=PackageLoader("sweepwright.report"), autoescape=True)
    return environment.get_template(name)
