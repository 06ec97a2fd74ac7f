"""Which of a table's columns have a role, such as the target, and which may be features."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.errors import InputError
from sweepwright.data.cells import find_column


class Named(NamedTuple):
    """What a pipeline names, if anything, and the `setting` for a message to point at."""

    setting: str
    value: Any


@dataclass(frozen=True)
class Roles:
    """The columns that a pipeline names for each role, and as features.

    `columns` is by role, such as `target`, `group` or `time`. With no `features`, all are.
    The roles in `keys` hold categories, whatever they look like. Those in `local_times` are read
    by their own clock, and not in UTC.
    """

    columns: dict[str, Named]
    features: Named
    keys: tuple[str, ...] = ()
    local_times: tuple[str, ...] = ()

    def find(self, names: list[str]) -> dict[str, str]:
        """For each role that is given, its column among `names`."""
        given = {role: named for role, named in self.columns.items() if named.value}
        found = {role: find_column(n.value, names, n.setting) for role, n in given.items()}
        if len(set(found.values())) < len(found):
            settings = ", ".join(dict.fromkeys(named.setting for named in given.values()))
            raise InputError(f"One column has two roles. Name different columns in {settings}.")
        return found


def usual_roles(pipeline: Pipeline) -> Roles:
    """The roles in a table of independent rows."""
    columns = {
        "target": Named("--target", pipeline.data.target),
        "weight": Named("data.weight", pipeline.data.weight),
        "group": Named("validation.group", pipeline.validation.group),
        "time": Named("validation.time", pipeline.validation.time),
    }
    return Roles(columns, Named("data.columns", pipeline.data.columns))
