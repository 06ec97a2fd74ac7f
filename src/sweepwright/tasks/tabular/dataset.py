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
    time = profile.roles.get("time", audit.order)
    indices = {column.name: index for index, column in enumerate(dataset.schema.columns)}
    dataset = replace(dataset, time_column=indices.get(time.name) if time else None)
    if dataset.groups is not None:
        return dataset
    is_for_later_rows = dataset.time_column is not None and not pipeline.algorithms
    blocks = time_blocks(dataset.rows.values[:, dataset.time_column]) if is_for_later_rows else None
    if blocks is not None:  # copies of a row have one time, and so stay together too
        return replace(dataset, groups=blocks, has_time_blocks=True)
    if pipeline.validation.duplicates == "together":
        return replace(dataset, groups=audit.copies)
    return dataset
