"""Divides a table's rows into groups by one column."""

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.data.categories import learn_categories
from sweepwright.data.cells import find_column, spellings_of
from sweepwright.data.parse_options import Style
from sweepwright.data.parsing import read_column
from sweepwright.data.tables import Table

MOST_NUMBERS, RANGES, MOST_GROUPS = 24, 5, 50
BLANK, OTHERS = "(blank)", "(others)"


def groups_of(table: Table, by: str, kept: Array) -> dict[str, Array]:
    """For each value of the column, its rows' places among the `kept`. The largest comes first.

    Many numbers make ranges, and the rarest of many categories share one group.
    """
    name = find_column(by, table.columns, "--by")
    cells = table.columns[name].iloc[kept].reset_index(drop=True)
    codes, texts, counts = spellings_of(cells)
    if len(counts) > MOST_NUMBERS:
        parsed = read_column(cells, Style(name, "numeric"), table.parse_options)
        if not len(parsed.bad_rows):
            return _ranges(parsed.values)
    column = learn_categories(name, counts, {}, set(), ignores_case=True)
    levels = np.array(column.encode_plain(texts))[codes].clip(max=MOST_GROUPS)
    names = [BLANK, *column.levels]
    if len(column.levels) > MOST_GROUPS:
        names[MOST_GROUPS] = OTHERS
    groups = {names[level]: np.flatnonzero(levels == level) for level in np.unique(levels)}
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _ranges(values: Array) -> dict[str, Array]:
    ranges = np.asarray(pd.qcut(values, RANGES, labels=False, duplicates="drop"), float)
    groups = {}
    for index in np.unique(ranges[~np.isnan(ranges)]):
        rows = np.flatnonzero(ranges == index)
        low, high = values[rows].min(), values[rows].max()
        groups[f"{low:.10g} to {high:.10g}"] = rows
    return groups | {BLANK: np.flatnonzero(np.isnan(values))} if np.isnan(values).any() else groups
