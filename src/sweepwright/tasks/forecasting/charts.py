"""The report's parts on a forecast."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sweepwright.tasks.charts import ACCENT, INK, PALETTE, Context, Part, date_axis
from sweepwright.tasks.shared.charts import search_parts


def sections(context: Context) -> dict[str, list[Part]]:
    """The report's sections, by their headings."""
    search = list(search_parts(context))
    return {"The forecast": list(_forecast_parts(context)), "The search": search}


def _forecast_parts(context: Context) -> Iterator[Part]:
    summary = context.summary
    is_dated = context.model.schema.columns[0].kind == "datetime"
    note = "Each back-test saw only what came before it. The band should hold nine values in ten."
    if summary["forecast"]["known"]:
        note += " Columns known in advance are held at their last values here."
    for series in context.evidence["series"]:
        title = "History, back-tests and forecast"
        if series["name"]:
            title += f" of {series['name']}"
        draw = partial(_draw_series, series, is_dated)
        yield from context.chart(title, note, summary["forecast"]["time"], summary["target"], draw)


def _draw_series(series: dict[str, Any], is_dated: bool, axes: Any) -> None:
    def along(times: Any) -> Any:
        return times.astype("datetime64[s]") if is_dated else times

    axes.plot(along(series["times"]), series["history"], color=INK, linewidth=1, label="history")
    for index, (times, values) in enumerate(series["back_tests"]):
        label = "back-tests" if index == 0 else None
        axes.plot(along(times), values, ".-", markersize=3, color=PALETTE[1], label=label)
    future = along(series["future"])
    axes.plot(future, series["prediction"], ".-", markersize=3, color=ACCENT, label="forecast")
    lower, upper = series["lower"], series["upper"]
    axes.fill_between(future, lower, upper, color=ACCENT, alpha=0.15, linewidth=0)
    if is_dated:
        date_axis(axes)
