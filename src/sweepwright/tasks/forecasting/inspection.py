"""What `inspect` and `init` tell of a table of series."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations as subsets
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Forecast, Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, listed
from sweepwright.core.findings import Finding
from sweepwright.core.task_type import TaskType
from sweepwright.data import units
from sweepwright.data.column_profile import ColumnProfile
from sweepwright.data.dates import DAY
from sweepwright.data.kinds import has_id_name, name_words
from sweepwright.data.profiling import TableProfile
from sweepwright.tasks.forecasting.calendar import Calendar, infer_calendar
from sweepwright.tasks.forecasting.dataset import prepare, time_parts
from sweepwright.tasks.forecasting.roster import combinations
from sweepwright.tasks.shared.preparing import profile_for_task, read_for_task

MOST_KEYS, MOST_CANDIDATES = 3, 8
# Keys are sought in the latest rows, which must hold a few whole times.
LATEST_ROWS, LATEST_TIMES = 5000, 3
LEAST_STEPS = 8
# One series with more columns than this is more often a table to regress on.
FEW_OTHERS = 3
_PART_WORDS = {"year", "quarter", "month", "week", "day", "hour", "minute"}
# The horizon to suggest for steps of up to so many days.
_HORIZONS = {0.5: 48, 2: 28, 10: 13, 45: 12, 120: 4, np.inf: 3}


def amended(found: dict[str, Any], profile: TableProfile, pipeline: Pipeline) -> dict[str, Any]:
    """The inspection, with the audit of its series, and their `forecast` section."""
    if pipeline.forecast:
        section = pipeline.forecast.model_dump(exclude_defaults=True)
        return found | {"forecast": section} | _audit(pipeline, found)
    target = profile.roles.get("target")
    is_stated = pipeline.task not in (None, TaskType.FORECASTING) or len(profile.roles) > bool(
        target
    )
    if is_stated or (target and target.kind != "numeric") or not (guess := _recognised(profile)):
        return found
    section, others, described = guess
    line = f"forecast: {json.dumps(section, ensure_ascii=False)}"
    message = f"The table holds {described}. To forecast, the pipeline needs a forecast section."
    if others and target:
        message += f" Add to its `known` those of {listed(others)} whose future values you know."
    findings = [asdict(Finding("series", None, message, line)), *found["findings"]]
    found = found | {"findings": findings}
    if not target or not (pipeline.task or "series" in section or len(others) <= FEW_OTHERS):
        return found
    forecasting = pipeline.model_copy(update={"forecast": Forecast(**section)})
    return found | {"forecast": section} | _audit(forecasting, found)


def _audit(pipeline: Pipeline, found: dict[str, Any]) -> dict[str, Any]:
    """Reads the table as a sweep would."""
    if not pipeline.data.target:
        return {}
    audited: dict[str, Any] = {"task": TaskType.FORECASTING}
    try:
        data = prepare(profile_for_task(read_for_task(pipeline), pipeline), pipeline)
        findings, audited["metric"] = data.findings, data.default_metric
    except InputError as error:
        findings = [Finding("series", None, str(error))]
    new = [finding for finding in map(asdict, findings) if finding not in found["findings"]]
    return audited | {"findings": [*found["findings"], *new]}


def _recognised(profile: TableProfile) -> tuple[dict[str, Any], list[str], str] | None:
    """The section, the other columns and a description, if the rows are regular series."""
    target = profile.roles.get("target")
    columns = [c for c in profile.columns.values() if c is not target and c.values is not None]
    for time_columns in _time_candidates(columns):
        try:
            time_columns, time = time_parts(time_columns)
            described = [c.categories or c.number_column(profile.kept) for c in time_columns]
            times = time.joined(described, _values(time_columns, slice(None)))
            others = [column for column in columns if column not in time_columns]
            if len(pd.unique(times)) < LEAST_STEPS or (keys := _keys(times, others)) is None:
                continue
            rows = np.flatnonzero(~np.isnan(times))
            series = _series(keys, rows)
            calendar = infer_calendar(times[rows], series, time.are_dates(described), "")
        except InputError:
            continue
        others = [column for column in others if column not in keys]
        spans = pd.Series(calendar.nearest(times[rows])).groupby(series).agg(["min", "max"])
        lengths = (spans["max"] - spans["min"] + 1).to_numpy()
        least_density = 0.1 if len(others) <= FEW_OTHERS else 0.6
        if len(rows) < max(LEAST_STEPS * len(lengths), least_density * lengths.sum()):
            continue
        section = {"time": _names(time_columns), "horizon": _horizon(calendar, lengths.max())}
        section |= {"series": _names(keys)} if keys else {}
        return section, [c.name for c in others], f"{len(lengths):,} series, {calendar}"
    return None


def _time_candidates(columns: list[ColumnProfile]) -> Iterator[list[ColumnProfile]]:
    """A date, with its time of day if there is one, or else a year with its parts."""
    parts = [column for column in columns if _PART_WORDS & set(name_words(column.name))]
    parts = [column for column in parts if column.kind != "datetime"]
    clocks = [c for c in columns if c.style and c.style.unit in (units.CLOCK, units.ELAPSED)]
    clocks += [column for column in parts if "hour" in name_words(column.name)]
    for date in [column for column in columns if column.kind == "datetime"][:2]:
        yield from ([date, clock] for clock in clocks[:1])
        yield [date]
    if any("year" in name_words(column.name) for column in parts):
        yield parts


def _keys(times: Array, columns: list[ColumnProfile]) -> list[ColumnProfile] | None:
    """The fewest columns that tell apart the rows of one time."""
    ordered = np.sort(times[~np.isnan(times)])
    since = min(ordered[-LATEST_ROWS:][0], pd.unique(ordered)[-LATEST_TIMES:][0])
    rows = np.flatnonzero(times >= since)
    moments = pd.factorize(times[rows])[0]
    labels = [column for column in columns if column.categories or has_id_name(column.name)]
    numbers = [column for column in columns if column.kind == "numeric"]
    wholes = [column for column in numbers if not (_values([column], rows) % 1 > 0).any()]
    candidates = list(dict.fromkeys([*labels, *wholes]))[:MOST_CANDIDATES]
    for size in range(MOST_KEYS + 1):
        fitting = []
        for keys in subsets(candidates, size):
            series = _series(list(keys), rows)
            if len(pd.unique(series * len(rows) + moments)) >= 0.995 * len(rows):
                fitting.append((series.max(), list(keys)))
        if fitting:
            return min(fitting, key=lambda pair: pair[0])[1]
    return None


def _series(keys: list[ColumnProfile], rows: Array) -> Array:
    codes = np.zeros((len(rows), len(keys)), int)
    for index, key in enumerate(keys):
        codes[:, index] = pd.factorize(_values([key], rows)[:, 0])[0] + 1
    return combinations(codes)[0]


def _values(columns: list[ColumnProfile], rows: Array | slice) -> Array:
    return np.column_stack([column.values[rows] for column in columns if column.values is not None])


def _names(columns: list[ColumnProfile]) -> str | list[str]:
    return columns[0].name if len(columns) == 1 else [column.name for column in columns]


def _horizon(calendar: Calendar, length: int) -> int:
    days = calendar.duration / DAY if calendar.is_dated else np.inf
    usual = next(steps for most, steps in _HORIZONS.items() if days <= most)
    return int(max(1, min(usual, length // 4)))
