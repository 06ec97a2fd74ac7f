"""From a profiled table to its series."""

from dataclasses import dataclass, field, replace

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array, thinned
from sweepwright.core.errors import InputError, listed
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.core.task_type import TaskType
from sweepwright.data import units
from sweepwright.data.column_profile import ColumnProfile
from sweepwright.data.dataset import Dataset, assemble, clean, read_target, require_target
from sweepwright.data.dates import month_number
from sweepwright.data.kinds import name_words
from sweepwright.data.profiling import TableProfile
from sweepwright.data.roles import Named, Roles, usual_roles
from sweepwright.metrics.builtin import DEFAULT_METRICS
from sweepwright.tasks.forecasting.calendar import infer_calendar
from sweepwright.tasks.forecasting.layout import Layout
from sweepwright.tasks.forecasting.public_holidays import Holidays
from sweepwright.tasks.forecasting.reading import PanelReader
from sweepwright.tasks.forecasting.roster import combinations
from sweepwright.tasks.forecasting.tables import by_cycle, mean_of, median_of
from sweepwright.tasks.forecasting.time_columns import RANGES, WHOLE, TimeColumns
from sweepwright.tasks.forecasting.tuned import FORECASTING

# What may come after each part of a time, the likeliest first.
_NEXT_PARTS = {
    WHOLE: ["hour", "hour ending"],
    "year": ["quarter", "month", "week"],
    "month": ["day"],
    "day": ["hour", "hour ending"],
    "hour": ["minute"],
}


@dataclass(frozen=True)
class SeriesDataset(Dataset):
    """The rows, and the panel that was `read` from them.

    A panel that `is_lumpy` has totals well above what its medians add up to.
    """

    read: PanelReader = field(kw_only=True)
    is_lumpy: bool = field(kw_only=True)

    @property
    def default_metric(self) -> str:
        """One that rewards the mean, where the median would miss the totals."""
        return "rmse" if self.is_lumpy else DEFAULT_METRICS[self.task]


def roles(pipeline: Pipeline) -> Roles:
    """The columns' roles in a forecast. Only those that are known in advance are features."""
    forecast = pipeline.forecast
    assert forecast is not None
    times = {f"time {i}": Named("forecast.time", n) for i, n in enumerate(forecast.time_columns)}
    keys = {f"key {i}": Named("forecast.series", n) for i, n in enumerate(forecast.key_columns)}
    columns = {"target": usual_roles(pipeline).columns["target"]} | times | keys
    known = Named("forecast.known", forecast.known)
    return Roles(columns, known, keys=tuple(keys), local_times=tuple(times))


def prepare(
    profile: TableProfile, pipeline: Pipeline, labels: Array | None = None
) -> SeriesDataset:
    """The cleaned dataset, whose first columns are the time's and the series' names."""
    forecast = pipeline.forecast
    assert forecast is not None
    require_target(profile)
    time_columns, key_columns = (
        [column for role, column in profile.roles.items() if role.startswith(kind)]
        for kind in ("time", "key")
    )
    time_columns, time = time_parts(time_columns)
    clean(profile, pipeline)
    for column in time_columns:
        profile.keep_rows(~column.missing, f"have no {column.name!r}")
    _, target, y = read_target(profile, pipeline.with_task(), None)
    _settle_known(profile)
    profile.features[:0] = [*time_columns, *key_columns]
    data = assemble(profile, TaskType.FORECASTING, target, y, pipeline)
    columns = data.schema.columns
    times = time.joined(columns, data.rows.values)
    series = combinations(
        data.rows.values[:, len(time.parts) :][:, : len(key_columns)].astype(int)
    )[0]
    calendar = infer_calendar(times, series, time.are_dates(columns), columns[0].name)
    holidays = Holidays.of(forecast.holidays, calendar, times) if forecast.holidays else None
    closes = forecast.absent != "unknown"
    layout = Layout(
        time, len(key_columns), calendar, forecast.horizon, forecast.absent, closes, holidays
    )
    # A row that cleaning left out is no absent one, and one with no target may hold a plan.
    values = np.column_stack(
        [column.values for column in profile.features if column.values is not None]
    )
    targets = np.full(len(values), np.nan)
    targets[data.kept] = y
    read = PanelReader(layout, columns, values, targets)
    if (planned := read.planned_rows) and planned == profile.roles["target"].missing.sum():
        profile.forget("missing_target", None)
    data.findings.extend(read.findings)
    is_lumpy = _is_lumpy(read.panel.values)
    if is_lumpy and not pipeline.search.metric:
        message = (
            "The target has many zeros or peaks, so mae would reward forecasts that add up to too "
            "little. The metric is rmse, which rewards the mean."
        )
        undo = pipeline_line("search", "metric", "mae")
        data.findings.append(Finding("metric", target.name, message, undo, True))
    data = replace(data, groups=series, times=calendar.nearest(times))
    return SeriesDataset(**vars(data), read=read, is_lumpy=is_lumpy)


def time_parts(columns: list[ColumnProfile]) -> tuple[list[ColumnProfile], TimeColumns]:
    """The columns from the largest unit down, and what each is. Refuses those that make no time."""
    for column in columns:
        if column.values is None or (column.categories and len(columns) == 1):
            raise InputError(
                f"The time column {column.name!r} holds neither dates nor numbers. "
                "Write its times like 2026-01-31, or choose another column."
            )
    if len(columns) == 1:
        return columns, TimeColumns([WHOLE])
    ordered, parts, rest = [], list[str](), list(columns)
    while rest:
        options = [*_NEXT_PARTS.get(parts[-1], [])] if parts else [WHOLE, "year"]
        options += ["clock"] * ("hour" in options)
        fitting = [(column, part) for column in rest for part in options if _can_be(column, part)]
        if not fitting:
            raise InputError(
                f"forecast.time names {listed(column.name for column in columns)}, which make no "
                "time together. Name a date and a time of day, or a year and a month, quarter or "
                "ISO week, or join them in one column."
            )
        named = [(column, part) for column, part in fitting if part in name_words(column.name)]
        column, part = (named or fitting)[0]
        rest.remove(column)
        ordered.append(column)
        parts.append(part)
    return ordered, TimeColumns(parts)


def _can_be(column: ColumnProfile, part: str) -> bool:
    if column.categories is not None:
        return part == "month" and all(map(month_number, column.categories.levels))
    if column.values is None or column.style is None or column.style.kind == "datetime":
        return part == WHOLE
    if part == WHOLE or (column.style.unit in (units.CLOCK, units.ELAPSED)) != (part == "clock"):
        return False
    low, high = RANGES[part]
    return bool(low <= np.nanmin(column.values) and np.nanmax(column.values) <= high)


def _settle_known(profile: TableProfile) -> None:
    if text := next((column for column in profile.features if column.reads_terms), None):
        raise InputError(f"forecast.known names {text.name!r}, which is free text. Remove it.")
    taken = {column.name for column in [*profile.features, *profile.roles.values()]}
    if unused := [name for name in profile.header if name not in taken]:
        profile.changes.append(
            f"Not used: {listed(unused)}. "
            "List a column in forecast.known if its future values are known."
        )


def _is_lumpy(values: Array) -> bool:
    recent = thinned(values, 2000)[:, -24 * 13 :]
    if (recent < 0).mean() > 0.05:
        return False
    stretches = by_cycle(recent, 13).reshape(-1, 13)
    is_whole = (~np.isnan(stretches)).sum(axis=1) >= 7
    medians, means = median_of(stretches[is_whole]), mean_of(stretches[is_whole])
    has_many_zeros = (recent == 0).sum() > FORECASTING.many_zeros * (~np.isnan(recent)).sum()
    return bool(has_many_zeros or medians.sum() < FORECASTING.least_median_share * means.sum())
