"""The report's parts on a forecast."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sweepwright.core.figures import number
from sweepwright.tasks.charts import ACCENT, INK, MUTED, PALETTE, Context, Part, date_axis
from sweepwright.tasks.shared.charts import search_parts

_KINDS = {
    "total": "The sum of all series. Their bounds do not add up, so it has no band.",
    "large": "One of the largest series. The band should hold nine values in ten.",
    "poor": "One of the series that are forecast worst, for their size.",
}


def sections(context: Context) -> dict[str, list[Part]]:
    """The report's sections, by their headings."""
    return {
        "The forecast": list(_forecast_parts(context)),
        "Errors in the back-tests": list(_error_parts(context)),
        "The search": list(search_parts(context)),
    }


def _forecast_parts(context: Context) -> Iterator[Part]:
    summary, layout, columns = context.summary, context.model.layout, context.model.schema.columns
    assumptions = context.evidence.get("assumptions")
    # Evidence without them held known columns at their last values, which `predict` does not.
    has_forecast = assumptions is not None or not summary["forecast"]["known"]
    drawn = sum(series.get("kind") != "total" for series in context.evidence["series"])
    count = len(context.model.outlook.roster.ends)
    for series in context.evidence["series"]:
        kind = series.get("kind") if series["name"] or series.get("kind") == "total" else None
        title = "History, back-tests and forecast"
        if kind == "total" or series["name"]:
            title += f" of {series['name'] or 'the total'}"
        note = _KINDS.get(kind or "", "The band should hold nine values in ten.")
        note += f" Each back-test saw only what came before it. {assumptions or ''}"
        draw = partial(_draw_series, series, layout.calendar.is_dated, has_forecast)
        yield from context.chart(title, note.strip(), columns[0].name, summary["target"], draw)
    if drawn < count:
        note = f"These are {drawn} of {count:,} series. `sweepwright predict` forecasts them all."
        yield Part("The other series", note)


def _draw_series(series: dict[str, Any], is_dated: bool, has_forecast: bool, axes: Any) -> None:
    def along(times: Any) -> Any:
        return times.astype("datetime64[s]") if is_dated else times

    axes.plot(along(series["times"]), series["history"], color=INK, linewidth=1, label="history")
    for index, (times, values) in enumerate(series["back_tests"]):
        label = "back-tests" if index == 0 else None
        axes.plot(along(times), values, ".-", markersize=3, color=PALETTE[1], label=label)
    future = along(series["future"])
    if has_forecast:
        axes.plot(future, series["prediction"], ".-", markersize=3, color=ACCENT, label="forecast")
    if has_forecast and series.get("kind") != "total":
        lower, upper = series["lower"], series["upper"]
        axes.fill_between(future, lower, upper, color=ACCENT, alpha=0.15, linewidth=0)
    if is_dated:
        date_axis(axes)


def _error_parts(context: Context) -> Iterator[Part]:
    if not (by_step := context.evidence.get("by_step")):
        return

    def draw(axes: Any) -> None:
        steps = np.arange(1, len(by_step["error"]) + 1)
        is_scored = by_step["size"] + by_step["error"] > 0
        axes.axhline(0, color=MUTED, linewidth=1)
        axes.plot(steps[is_scored], by_step["error"][is_scored], ".-", label="mean error")
        axes.plot(steps[is_scored], by_step["bias"][is_scored], ".-", label="bias")
        axes.xaxis.get_major_locator().set_params(integer=True)

    note = "Bias is the forecast less the truth, on average. Above zero, the forecast is too high."
    target = context.summary["target"]
    yield from context.chart("Error and bias by step", note, "steps ahead", target, draw)
    by_series = context.evidence["by_series"]
    if len(by_series["name"]) > 1:
        rows = [["Series", "Mean value", "Mean error", "Error / value", "Bias / value"]]
        for name, size, error, bias in zip(
            *(by_series[key] for key in ("name", "size", "error", "bias")), strict=True
        ):
            shares = [f"{error / size:.0%}", f"{bias / size:+z.0%}"] if size else ["", ""]
            rows.append([name, number(size), number(error), *shares])
        note = "The largest series, and then those that are forecast worst for their size."
        yield Part("Error and bias by series", note, table=rows, wide=True)
