"""What `inspect` tells of a table."""

from dataclasses import asdict
from typing import Any

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.errors import listed
from sweepwright.data.audit import Audit
from sweepwright.data.column_profile import ColumnProfile
from sweepwright.data.dataset import clean, read_target
from sweepwright.data.dates import show_date
from sweepwright.data.profiling import TableProfile
from sweepwright.data.telling_labels import read_telling_labels


def inspection(profile: TableProfile, pipeline: Pipeline) -> dict[str, Any]:
    """The report of `inspect`: what was read, and what looks wrong.

    It builds no matrix, so it needs little memory.
    """
    task, target, y = None, None, None
    if "target" in profile.roles:
        clean(profile, pipeline)
        stated = pipeline.model_copy(update={"task": pipeline.stated_task})
        task, target, y = read_target(profile, stated, None)
        if pipeline.forecast is None:
            read_telling_labels(profile, y, task.has_classes)
    # A forecast is validated by back-tests, which the order of the rows cannot flatter.
    findings = [] if pipeline.forecast else Audit(profile, pipeline, target, y).findings()
    findings += profile.findings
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
    ends = float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values))
    if column.kind == "datetime":
        return " to ".join(map(show_date, ends))
    return " to ".join(f"{end:.10g}" for end in ends)
