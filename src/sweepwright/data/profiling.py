"""A table with every column profiled and given its role."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mode

import numpy as np
import pyarrow as pa

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array, thinned
from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError, listed
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.data.cells import find_column
from sweepwright.data.classes import type_target
from sweepwright.data.column_profile import ColumnProfile, ColumnProfiler
from sweepwright.data.files import TableFile
from sweepwright.data.kinds import apparent_kind, is_serial
from sweepwright.data.markers import clear_markers
from sweepwright.data.parse_options import StoredParseOptions, Style
from sweepwright.data.roles import Roles
from sweepwright.data.tables import CellPath, Table, refuse_repeated

# From here on, parsing outweighs the Python around it, so that threads pay.
ROWS_FOR_THREADS = 50_000
PEER_ROWS = 1000
_UNUSED_KINDS = ("id", "constant", "empty", "nested")


@dataclass
class TableProfile:
    """A table's column profiles and roles, and which of its rows are `kept`.

    `paths` has the columns that were taken from inside the cells of one in the `header`.
    `guessed_labels` are the categories and ids whose kind the user did not state.
    """

    header: list[str]
    stored_options: StoredParseOptions
    paths: dict[str, CellPath]
    columns: dict[str, ColumnProfile]
    roles: dict[str, ColumnProfile]
    features: list[ColumnProfile]
    kept: Array
    findings: list[Finding]
    changes: list[str] = field(default_factory=list)
    guessed_labels: list[ColumnProfile] = field(default_factory=list)

    def column(self, name: str, setting: str) -> ColumnProfile:
        """The column that matches `name`. If none does, the error points at `setting`."""
        return self.columns[find_column(name, self.columns, setting)]

    def forget(self, kind: str, column: str | None) -> None:
        """Takes back a finding."""
        self.findings[:] = [f for f in self.findings if (f.kind, f.column) != (kind, column)]

    def keep_rows(self, good: Array, fault: str) -> int:
        """Leaves out the rows that are not `good`, and returns how many that newly drops.

        `fault` ends the sentence "Left out 3 rows that ..." in `changes`.
        """
        if count := int((self.kept & ~good).sum()):
            self.kept = self.kept & good
            self.changes.append(f"Left out {count:,} rows that {fault}.")
        return count


def read_table(pipeline: Pipeline, roles: Roles, timer: Timer | None = None) -> Table:
    """The pipeline's file, as cells."""
    assert isinstance(pipeline.data.path, Path)
    keys = [roles.columns[role].value for role in roles.keys]
    spelled = [*pipeline.data.types, *pipeline.cleaning.merge, *keys]
    return TableFile(pipeline.data.path, pipeline.data).read(timer, spelled)


def profile_table(
    table: Table, pipeline: Pipeline, stated_roles: Roles, find_ids: bool = True
) -> TableProfile:
    """Parses each needed column, and works out its kind and role.

    The table is used up: its columns are taken out as they are profiled.
    """
    header, rows = list(table.columns), table.rows
    paths = table.spread({*pipeline.data.types, *pipeline.data.ignore})
    names = list(table.columns)
    roles = stated_roles.find(names)
    refuse_repeated(name for name in roles.values() if name in table.repeated)
    stated = {find_column(n, names, "data.types"): str(k) for n, k in pipeline.data.types.items()}
    stated |= {roles[role]: "categorical" for role in stated_roles.keys}
    wanted = _wanted(pipeline, stated_roles, names, roles, paths)
    ranged = [find_column(name, names, "cleaning.ranges") for name in pipeline.cleaning.ranges]
    needed = {*wanted, *roles.values(), *ranged}
    table.columns = {name: cells for name, cells in table.columns.items() if name in needed}
    local = [roles[role] for role in stated_roles.local_times]
    columns = _profiled_columns(table, pipeline, roles, stated, local)
    features = [columns[name] for name in wanted if name not in roles.values()]
    target = columns.get(roles.get("target", ""))
    findings = table.findings + clear_markers(features, target, pipeline.data.detect_markers)
    keeps_constants = pipeline.needs_frame  # the user's estimator may name them
    for column in features:
        may_be_id = find_ids and column.name not in stated and len(wanted) > 1
        _settle(column, may_be_id, keeps_constants)
        if column.name in table.repeated:
            message = f"A second column {column.name!r} is called {column.name + '.1'!r}."
            column.note("repeated_name", message, None)
    profile = TableProfile(
        header,
        _stored_options(table, columns.values()),
        paths,
        columns,
        {role: columns[name] for role, name in roles.items()},
        [columns[name] for name in wanted if columns[name].kind not in _UNUSED_KINDS],
        np.ones(rows, bool),
        findings,
    )
    if "time" in roles and profile.roles["time"].kind not in ("numeric", "datetime"):
        raise InputError(
            f"The time column {roles['time']!r} holds neither dates nor numbers. "
            "Write its times like 2026-01-31, or choose another column."
        )
    if not pipeline.needs_frame:  # the user's estimator expects the documented columns
        labels = (column for column in features if column.kind in ("categorical", "id"))
        profile.guessed_labels = [column for column in labels if column.name not in stated]
    _describe(profile, stated, _synonyms(pipeline, names))
    return profile


def _profiled_columns(
    table: Table,
    pipeline: Pipeline,
    roles: dict[str, str],
    stated: dict[str, str],
    local: list[str],
) -> dict[str, ColumnProfile]:
    names, synonyms = list(table.columns), _synonyms(pipeline, table.columns)
    stated = dict.fromkeys(synonyms, "categorical") | stated
    if "weight" in roles:
        stated[roles["weight"]] = "numeric"
    peers = [(Style(n, "numeric"), cells) for n, cells in table.samples.items() if n in names]
    options = table.parse_options.beside(lambda: peers)
    profiler = ColumnProfiler(options, pipeline, stated, synonyms, local)
    kinds = {
        n: stated.get(n) or apparent_kind(n, table.columns[n], profiler.missing_words)
        for n in names
    }
    # A column's cells are let go once it is profiled, so its evidence for the others is a sample.
    peers += [
        (Style(name, kinds[name]), thinned(cells, PEER_ROWS).copy())
        for name, cells in table.columns.items()
        if kinds[name] in ("numeric", "datetime") and cells.dtype.kind in "OU"
    ]

    def profiled(name: str) -> ColumnProfile:
        cells = table.columns.pop(name)
        column = profiler.feature(name, cells, kinds[name])
        return replace(column, cells=cells) if name == roles.get("group") else column

    target = roles.get("target")
    others = [name for name in names if name != target]
    with ThreadPoolExecutor(pa.cpu_count() if table.rows >= ROWS_FOR_THREADS else 1) as threads:
        columns = dict(zip(others, threads.map(profiled, others), strict=True))
    if target is not None:
        cells, features = table.columns.pop(target), list(columns.values())
        columns[target] = type_target(profiler, target, cells, kinds[target], features)
    for name in table.samples.keys() & columns.keys():
        if style := columns[name].style:
            style.decimal = table.sampled_decimal
    return {name: columns[name] for name in names}


def _synonyms(pipeline: Pipeline, names: Iterable[str]) -> dict[str, dict[str, str]]:
    return {
        find_column(name, names, "cleaning.merge"): {
            spelling: level for level, others in levels.items() for spelling in [level, *others]
        }
        for name, levels in pipeline.cleaning.merge.items()
    }


def _settle(column: ColumnProfile, find_ids: bool, keeps_constants: bool) -> None:
    """Marks a column as empty, constant or an id, once its missing-value markers are out."""
    if column.missing.all():
        column.kind = "empty"
    elif column.values is None:
        return
    elif not column.missing.any() and column.values.min() == column.values.max():
        if not keeps_constants:
            column.kind = "constant"
    elif find_ids and column.kind == "numeric" and is_serial(column.name, column.values):
        column.kind = "id"


def _stored_options(table: Table, columns: Iterable[ColumnProfile]) -> StoredParseOptions:
    styles = [column.style for column in columns if column.style]
    decimals = [style.decimal for style in styles if style.decimal]
    date_orders = [style.date_order for style in styles if style.date_order]
    decimal = mode(decimals) if decimals else None
    date_order = mode(date_orders) if date_orders else None
    return StoredParseOptions(
        decimal, date_order, table.is_headerless, table.parse_options.separator
    )


def _wanted(
    pipeline: Pipeline,
    stated: Roles,
    names: list[str],
    roles: dict[str, str],
    paths: dict[str, CellPath],
) -> list[str]:
    """The columns that may become features."""

    def named(given: list[str], setting: str) -> set[str]:
        """A nested column's name stands for all that it holds."""
        outer = {name: paths[name][0] if name in paths else name for name in names}
        found = {
            find_column(name, outer | dict.fromkeys(outer.values()), setting) for name in given
        }
        return {name for name in names if {name, outer[name]} & found}

    setting, chosen = stated.features
    allowed = set(names) if chosen is None else named(chosen, setting)
    allowed -= named(pipeline.data.ignore, "data.ignore")
    # A group's name says nothing about the unseen groups that the split asks about.
    allowed -= {name for role, name in roles.items() if role != "time"}
    return [name for name in names if name in allowed]


def _describe(profile: TableProfile, stated: Iterable[str], merged_by_user: Iterable[str]) -> None:
    for name, column in profile.columns.items():
        if column.kind == "id" and name not in stated and column not in profile.roles.values():
            message = f"{name!r} is different in nearly every row, so it is left out as an id."
            column.note("id", message, column.as_kind("numeric" if column.style else "categorical"))
        if column.kind == "nested":
            message = f"{name!r} holds lists, records or bytes of no fixed form, so it is left out."
            column.note("nested", message, column.as_kind("text"))
        others = [
            (spelling, level, count)
            for level, spellings in column.merged.items()
            for spelling, count in spellings.items()
            if spelling != level
        ]
        if others:
            total = sum(count for _, _, count in others)
            change = f"Merged {total:,} cells of {name!r} into another spelling"
            profile.changes.append(f"{change}.")
            if name not in merged_by_user:
                pairs = ", ".join(f"{s[:30]!r} into {level[:30]!r}" for s, level, _ in others[:6])
                more = f" and {len(others) - 6:,} more" if len(others) > 6 else ""
                undo = pipeline_line("cleaning", "merge_spellings", False)
                column.note("spellings", f"{change}: {pairs}{more}.", undo)
        profile.findings += column.findings
    for kind in ("constant", "empty"):
        if names := [name for name, column in profile.columns.items() if column.kind == kind]:
            profile.changes.append(f"Left out {len(names):,} {kind} columns: {listed(names)}.")
