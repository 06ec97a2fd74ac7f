"""The report's parts on a forecast."""

from collections.abc import Iterator
from typing import Any

from sweepwright.tasks.charts import ACCENT, INK, PALETTE, Context, Part, date_axis
from sweepwright.tasks.shared.charts import search_parts


def sections(context: Context) -> dict[str, list[Part]]:
    """The report's sections, by their headings."""
    search = list(search_parts(context))
    return {"The forecast": list(_forecast_parts(context)), "The search": search}


def _forecast_parts(context: Context) -> Iterator[Part]:
    summary, is_dated = context.summary, context.model.schema.columns[0].kind == "datetime"
    for series in context.evidence["series"]:

        def draw(axes: Any, series: dict[str, Any] = series) -> None:
            def along(times: Any) -> Any:
                return times.astype("datetime64[s]") if is_dated else times

            axes.plot(
                along(series["times"]), series["history"], color=INK, linewidth=1, label="history"
            )
            for index, (times, values) in enumerate(series["back_tests"]):
                axes.plot(
                    along(times),
                    values,
                    ".-",
                    markersize=3,
                    color=PALETTE[1],
                    label=None if index else "back-tests",
                )
            future = along(series["future"])
            axes.plot(
                future, series["prediction"], ".-", markersize=3, color=ACCENT, label="forecast"
            )
            axes.fill_between(
                future, series["lower"], series["upper"], color=ACCENT, alpha=0.15, linewidth=0
            )
            if is_dated:
                date_axis(axes)

        note = (
            "Each back-test saw only what came before it. The band should hold nine values in ten."
        )
        note += (
            " Columns known in advance are held at their last values here."
            if summary["forecast"]["known"]
            else ""
        )
        title = "History, back-tests and forecast" + (
            f" of {series['name']}" if series["name"] else ""
        )
        yield from context.chart(title, note, summary["forecast"]["time"], summary["target"], draw)
