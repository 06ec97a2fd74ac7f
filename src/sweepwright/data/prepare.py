"""From a surveyed table to a dataset that is cleaned and audited."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError, InputError, listed
from sweepwright.core.task import Task
from sweepwright.data.audit import Audit
from sweepwright.data.dataset import Dataset, assemble, clean, read_target
from sweepwright.data.dates import show_date
from sweepwright.data.notation import Notation
from sweepwright.data.survey import Survey
from sweepwright.data.target import Target
from sweepwright.data.typed import Typed, Typist


def prepare(survey: Survey, pipeline: Pipeline, labels: Array | None = None) -> Dataset:
    """`labels` are the classes of a Python caller, one for each row of the table."""
    if pipeline.task is Task.CLUSTERING:
        if "target" in survey.roles:
            raise InputError(
                "Clustering takes no --target. To leave a column out, use data.ignore."
            )
        clean(survey, pipeline)
        return assemble(survey, Task.CLUSTERING, None, np.zeros(survey.kept.sum()))
    if "target" not in survey.roles and labels is None:
        raise InputError(
            f"No target is given. Pass --target with one of {listed(survey.columns, 16)}."
        )
    clean(survey, pipeline)
    task, target, y = read_target(survey, pipeline, labels)
    if task is Task.FORECASTING:
        return _assemble_series(survey, pipeline, target, y)
    audit = Audit(survey, pipeline, target, y)
    survey.findings[:0] = audit.findings()
    dataset = assemble(survey, task, target, y)
    if dataset.groups is None and pipeline.validation.duplicates == "together":
        return replace(dataset, groups=audit.copies)
    return dataset


def _assemble_series(survey: Survey, pipeline: Pipeline, target: Target, y: Array) -> Dataset:
    """The time and the series' name lead the columns."""
    assert pipeline.forecast is not None
    leading = [survey.roles["time"]]
    if series := survey.roles.get("group"):
        if len(blank := np.flatnonzero(series.gaps & survey.kept)):
            raise CellError(series.name, int(blank[0]), "the series has no name. Fill it in.")
        # Typed again on the kept rows, so that every level has a history.
        assert series.cells is not None
        cells = series.cells.astype(object).where(survey.kept)
        leading.append(Typist(Notation(), pipeline).categories(series.name, cells))
    taken = {typed.name for typed in [*survey.features, *survey.roles.values()]}
    if unused := [name for name in survey.header if name not in taken]:
        survey.changes.append(
            f"Not used: {listed(unused)}. "
            "List a column in forecast.known if its future values are known."
        )
    survey.features[:0] = leading
    return assemble(survey, Task.FORECASTING, target, y)


def inspection(survey: Survey, pipeline: Pipeline) -> dict[str, Any]:
    """What was read, and what looks wrong. It builds no matrix, so it needs little memory."""
    task, target, y = None, None, None
    if "target" in survey.roles:
        clean(survey, pipeline)
        task, target, y = read_target(survey, pipeline, None)
    findings = Audit(survey, pipeline, target, y).findings() + survey.findings
    return {
        "rows": len(survey.kept),
        "task": task,
        "target": target and target.name,
        "columns": [
            {
                "name": name,
                "kind": typed.kind,
                "missing": int(typed.gaps.sum()),
                "values": _values(typed),
            }
            for name, typed in survey.columns.items()
        ],
        "findings": [asdict(finding) for finding in findings],
        "changes": survey.changes,
    }


def _values(typed: Typed) -> str:
    if typed.categories is not None:
        return listed([level[:30] for level in typed.categories.levels], 3)
    if typed.values is None or typed.gaps.all():
        return ""
    ends = np.fmin.reduce(typed.values), np.fmax.reduce(typed.values)
    if typed.kind == "datetime":
        return " to ".join(map(show_date, ends))
    return " to ".join(f"{end:.10g}" for end in ends)
