"""The kinds of question that a sweep answers."""

from enum import StrEnum


class TaskType(StrEnum):
    """The kind of task that a sweep solves."""

    BINARY = "binary"
    MULTICLASS = "multiclass"
    REGRESSION = "regression"
    CLUSTERING = "clustering"
    FORECASTING = "forecasting"
    CUSTOM = "custom"

    @property
    def has_classes(self) -> bool:
        """Whether it is binary or multiclass classification."""
        return self in CLASSIFICATION


CLASSIFICATION = frozenset({TaskType.BINARY, TaskType.MULTICLASS})
