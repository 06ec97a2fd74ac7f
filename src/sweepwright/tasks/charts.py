"""The pieces that a report is made of."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sweepwright.core.clock import Cost, Timer
from sweepwright.core.trial import Trial

INK, ACCENT, MUTED = "#1f2933", "#2563eb", "#9aa5b1"
PALETTE = ["#2563eb", "#e8590c", "#2f9e44", "#9c36b5", "#c92a2a", "#0c8599", "#b08900", "#495057"]
STYLE = {
    "font.size": 11,
    "font.family": "sans-serif",
    "svg.fonttype": "none",  # the browser has fonts for every script
    "text.parse_math": False,  # a column's name is not a formula
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@dataclass(frozen=True)
class Part:
    """One titled piece of a report: a chart, bars, a table, or only a note.

    Attributes
    ----------
    image : an SVG, in base 64.
    legend : each colour and its label. It stands below the chart, where it covers nothing.
    bars : each bar's label, length from -1 to 1, and text.
    table : its first row is the header. If it `is_stacked`, a phone shows the last cell below.
    wide : whether it takes the page's whole width.
    """

    title: str
    note: str = ""
    image: str | None = None
    bars: list[tuple[str, float, str]] = field(default_factory=list)
    table: list[list[Any]] = field(default_factory=list)
    wide: bool = False
    legend: list[tuple[str, str]] = field(default_factory=list)
    is_stacked: bool = False


@dataclass
class Context:
    """What a report's parts are made from, and the time that is left for them.

    Attributes
    ----------
    evidence : what the task's verdict kept for drawing.
    details_of : gives the stored details, such as learning curves, by trial number.
    left_out : collects the titles of the further parts that there was no time for.
    charts : measures how long a chart takes.
    """

    summary: dict[str, Any]
    trials: list[Trial]
    model: Any
    evidence: dict[str, Any]
    timer: Timer
    details_of: Callable[[list[int]], dict[int, dict[str, Any]]]
    left_out: list[str] = field(default_factory=list)
    charts: Cost = field(default_factory=Cost)

    def has_time(self, title: str) -> bool:
        """Whether a further chart fits in the time left. If not, its title joins `left_out`."""
        fits = self.timer.left > self.charts.of(2)
        if not fits:
            self.left_out.append(title)
        return fits

    def chart(
        self, title: str, note: str, x_label: str, y_label: str, draw: Callable[[Any], Any]
    ) -> Iterator[Part]:
        """Yields the chart that `draw` makes on Matplotlib axes."""
        import matplotlib
        from matplotlib.colors import to_hex
        from matplotlib.figure import Figure

        style: Any = STYLE | {"axes.prop_cycle": f"cycler(color={PALETTE})"}
        with (
            self.charts.measure(),
            matplotlib.rc_context(style),
            warnings.catch_warnings(action="ignore"),
        ):
            figure = Figure(figsize=(5, 3.2))
            axes = figure.add_axes((0.2, 0.16, 0.76, 0.79))  # fixed margins take half the time
            axes.locator_params(nbins=5)
            draw(axes)
            axes.set(xlabel=short(x_label, 45), ylabel=short(y_label, 32))
            lines: list[Any] = axes.get_legend_handles_labels()[0]
            legend = [(to_hex(line.get_color()), line.get_label().strip()) for line in lines]
            svg = io.BytesIO()
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        image = base64.b64encode(svg.getvalue()).decode()
        yield Part(title, note, image, legend=legend if 1 < len(legend) <= len(PALETTE) else [])


def label(text: Any) -> str:
    """A user's text as a line's label. Matplotlib would hide one that starts with `_`."""
    return f" {text}"


def short(text: Any, most: int) -> str:
    """The text as a printable label of at most `most` characters."""
    shown = "".join(c if c.isprintable() else " " for c in str(text))
    return shown if len(shown) <= most else f"{shown[: most // 2]}…{shown[1 - most // 2 :]}"


def date_axis(axes: Any) -> None:
    """Gives the x axis a few concise date ticks."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    locator = AutoDateLocator(minticks=3, maxticks=6)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
