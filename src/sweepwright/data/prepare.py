"""From a profiled table to a dataset that is cleaned and audited."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError, InputError, listed
from sweepwright.core.task_type import TaskType
from sweepwright.data.audit import Audit
from sweepwright.data.column_profile import ColumnProfile, ColumnProfiler
from sweepwright.data.dataset import Dataset, assemble, clean, read_target
from sweepwright.data.dates import show_date
from sweepwright.data.parse_options import ParseOptions
from sweepwright.data.profiling import TableProfile
from sweepwright.data.target import Target


def prepare(profile: TableProfile, pipeline: Pipeline, labels: Array | None = None) -> Dataset:
    """`labels` are the classes of a Python caller, one for each row of the table."""
    if pipeline.task is TaskType.CLUSTERING:
        if "target" in profile.roles:
            raise InputError(
                "Clustering takes no --target. To leave a column out, use data.ignore."
            )
        clean(profile, pipeline)
        return assemble(profile, TaskType.CLUSTERING, None, np.zeros(profile.kept.sum()))
    if "target" not in profile.roles and labels is None:
        raise InputError(
            f"No target is given. Pass --target with one of {listed(profile.columns, 16)}."
        )
    clean(profile, pipeline)
    task, target, y = read_target(profile, pipeline, labels)
    if task is TaskType.FORECASTING:
        return _assemble_series(profile, pipeline, target, y)
    audit = Audit(profile, pipeline, target, y)
    profile.findings[:0] = audit.findings()
    dataset = assemble(profile, task, target, y)
    if dataset.groups is None and pipeline.validation.duplicates == "together":
        return replace(dataset, groups=audit.copies)
    return dataset


def _assemble_series(
    profile: TableProfile, pipeline: Pipeline, target: Target, y: Array
) -> Dataset:
    """The time and the series' name lead the columns."""
    assert pipeline.forecast is not None
    leading = [profile.roles["time"]]
    if series := profile.roles.get("group"):
        if len(blank := np.flatnonzero(series.missing & profile.kept)):
            raise CellError(series.name, int(blank[0]), "the series has no name. Fill it in.")
        # Typed again on the kept rows, so that every level has a history.
        assert series.cells is not None
        cells = series.cells.astype(object).where(profile.kept)
        leading.append(ColumnProfiler(ParseOptions(), pipeline).categories(series.name, cells))
    taken = {column.name for column in [*profile.features, *profile.roles.values()]}
    if unused := [name for name in profile.header if name not in taken]:
        profile.changes.append(
            f"Not used: {listed(unused)}. "
            "List a column in forecast.known if its future values are known."
        )
    profile.features[:0] = leading
    return assemble(profile, TaskType.FORECASTING, target, y)


def inspection(profile: TableProfile, pipeline: Pipeline) -> dict[str, Any]:
    """What was read, and what looks wrong. It builds no matrix, so it needs little memory."""
    task, target, y = None, None, None
    if "target" in profile.roles:
        clean(profile, pipeline)
        task, target, y = read_target(profile, pipeline, None)
    findings = Audit(profile, pipeline, target, y).findings() + profile.findings
    return {
        "rows": len(profile.kept),
        "task": task,
        "target": target and target.name,
        "columns": [
            {
                "name": name,
                "kind": column.kind,
                "missing": int(column.missing.sum()),
                "values": _values(column),
            }
            for name, column in profile.columns.items()
        ],
        "findings": [asdict(finding) for finding in findings],
        "changes": profile.changes,
    }


def _values(column: ColumnProfile) -> str:
    if column.categories is not None:
        return listed([level[:30] for level in column.categories.levels], 3)
    if column.values is None or column.missing.all():
        return ""
    ends = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    if column.kind == "datetime":
        return " to ".join(map(show_date, ends))
    return " to ".join(f"{end:.10g}" for end in ends)
