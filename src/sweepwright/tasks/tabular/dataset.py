"""From a profiled table to a dataset that is cleaned and audited."""

from dataclasses import replace

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.data.audit import Audit
from sweepwright.data.dataset import Dataset, assemble, clean, read_target, require_target
from sweepwright.data.profiling import TableProfile
from sweepwright.data.roles import usual_roles
from sweepwright.data.telling_labels import read_telling_labels
from sweepwright.tasks.tabular.splits import time_blocks

roles = usual_roles


def prepare(profile: TableProfile, pipeline: Pipeline, labels: Array | None = None) -> Dataset:
    """The cleaned and audited dataset.

    `labels` are the classes of a Python caller, one for each row of the table.
    """
    require_target(profile)
    clean(profile, pipeline)
    task_type, target, y = read_target(profile, pipeline, labels)
    read_telling_labels(profile, y, task_type.has_classes)
    audit = Audit(profile, pipeline, target, y)
    profile.findings[:0] = audit.findings()
    dataset = assemble(profile, task_type, target, y, pipeline)
    if time := profile.roles.get("time", audit.order):
        dataset = _following(dataset, time.name, is_default=not pipeline.algorithms)
    # Copies of a row have one time, so stretches of time keep them together too.
    if dataset.groups is None and pipeline.validation.duplicates == "together":
        return replace(dataset, groups=audit.copies)
    return dataset


def _following(data: Dataset, time: str, is_default: bool) -> Dataset:
    """With the column that its rows follow. A default sweep gets stretches of it as groups."""
    names = [column.name for column in data.schema.columns]
    if time not in names:
        return data
    data = replace(data, time_column=names.index(time))
    if data.groups is not None or not is_default:
        return data
    blocks = time_blocks(data.rows.values[:, data.time_column])
    return replace(data, groups=blocks, has_time_blocks=blocks is not None)
