"""From a profiled table to the rows of its series."""

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError, listed
from sweepwright.core.task_type import TaskType
from sweepwright.data.column_profile import ColumnProfiler
from sweepwright.data.dataset import Dataset, assemble, clean, read_target, require_target
from sweepwright.data.parse_options import ParseOptions
from sweepwright.data.profiling import TableProfile
from sweepwright.data.roles import Named, Roles, usual_roles


def roles(pipeline: Pipeline) -> Roles:
    """The columns' roles in a forecast.

    A series is a group, and only the columns that are known in advance are features.
    """
    forecast = pipeline.forecast
    assert forecast is not None
    columns = usual_roles(pipeline).columns | {
        "group": Named("forecast.series", forecast.series),
        "time": Named("forecast.time", forecast.time),
    }
    as_written = (forecast.series,) if forecast.series else ()
    return Roles(columns, Named("forecast.known", forecast.known), False, as_written)


def prepare(profile: TableProfile, pipeline: Pipeline, labels: Array | None = None) -> Dataset:
    """The cleaned dataset, whose first columns are the time and the series' name."""
    require_target(profile)
    clean(profile, pipeline)
    _, target, y = read_target(profile, pipeline, None)
    leading = [profile.roles["time"]]
    if series := profile.roles.get("group"):
        if len(blank := np.flatnonzero(series.missing & profile.kept)):
            raise CellError(series.name, int(blank[0]), "the series has no name. Fill it in.")
        # Profiled again on the kept rows, so that every level has a history.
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
    return assemble(profile, TaskType.FORECASTING, target, y, pipeline)
