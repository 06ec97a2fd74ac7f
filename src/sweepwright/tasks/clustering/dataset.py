"""From a profiled table to the rows that are clustered."""

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import TaskType
from sweepwright.data.dataset import Dataset, assemble, clean
from sweepwright.data.profiling import TableProfile
from sweepwright.data.roles import usual_roles

roles = usual_roles


def prepare(profile: TableProfile, pipeline: Pipeline, labels: Array | None = None) -> Dataset:
    """The cleaned dataset. There is no target, and so nothing to audit."""
    if "target" in profile.roles:
        raise InputError("Clustering takes no --target. To leave a column out, use data.ignore.")
    clean(profile, pipeline)
    return assemble(profile, TaskType.CLUSTERING, None, np.zeros(profile.kept.sum()), pipeline)
