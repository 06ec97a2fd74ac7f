"""The kinds of question that a sweep answers."""

from enum import StrEnum


class TaskType(StrEnum):
    BINARY = "binary"
    MULTICLASS = "multiclass"
    REGRESSION = "regression"
    CLUSTERING = "clustering"
    FORECASTING = "forecasting"

    @property
    def has_classes(self) -> bool:
        return self in CLASSIFICATION


CLASSIFICATION = frozenset({TaskType.BINARY, TaskType.MULTICLASS})
