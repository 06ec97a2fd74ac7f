"""A table with every column typed and given its role."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, listed
from sweepwright.core.results import Finding, pipeline_line
from sweepwright.data.cells import find_column
from sweepwright.data.files import TableFile
from sweepwright.data.kinds import Typed, settle, type_column
from sweepwright.data.layout import refuse_repeated
from sweepwright.data.limits import check_size
from sweepwright.data.markers import clear_markers
from sweepwright.data.notation import Notation

ROLE_SETTINGS = {
    "target": "--target",
    "weight": "data.weight",
    "group": "validation.group or forecast.series",
    "time": "validation.time or forecast.time",
}


@dataclass
class Survey:
    frame: pd.DataFrame
    notation: Notation
    columns: dict[str, Typed]
    roles: dict[str, Typed]
    features: list[Typed]
    kept: Array
    findings: list[Finding] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)

    def column(self, name: str, setting: str) -> Typed:
        return self.columns[find_column(name, self.columns, setting)]

    def keep_rows(self, good: Array, fault: str, finding: str | None = None) -> None:
        if count := int((self.kept & ~good).sum()):
            self.kept = self.kept & good
            self.changes.append(f"Left out {count:,} rows that {fault}.")
            if finding:
                self.findings.append(Finding(finding, None, self.changes[-1], handled=True))


def open_table(pipeline: Pipeline) -> TableFile:
    if pipeline.data.path is None:
        raise InputError(
            "No table is given. Pass --data FILE, or set data.path in a pipeline file."
        )
    spelled = [name for name, kind in pipeline.data.types.items() if kind != "numeric"]
    spelled += [pipeline.forecast.series] if pipeline.forecast and pipeline.forecast.series else []
    return TableFile(pipeline.data.path, pipeline.data, [*spelled, *pipeline.cleaning.merge])


def survey_file(pipeline: Pipeline) -> Survey:
    file = open_table(pipeline)
    return survey_frame(file.read(), file.notation, pipeline)


def survey_frame(
    frame: pd.DataFrame, notation: Notation, pipeline: Pipeline, find_ids: bool = True
) -> Survey:
    check_size(*frame.shape)
    names, data = list(frame.columns), pipeline.data
    refuse_repeated(names, "Rename one.")
    roles = _roles(pipeline, names)
    stated: dict[str, str] = {find_column(n, names, "data.types"): k for n, k in data.types.items()}
    if "weight" in roles:
        stated[roles["weight"]] = "numeric"
    synonyms = {
        find_column(name, names, "cleaning.merge"): {
            s: level for level, all_ in table.items() for s in [level, *all_]
        }
        for name, table in pipeline.cleaning.merge.items()
    }
    wanted = _wanted(pipeline, names, roles)
    ranged = [find_column(name, names, "cleaning.ranges") for name in pipeline.cleaning.ranges]
    needed = {*wanted, *roles.values(), *ranged}
    gap_words = [word.strip().lower() for word in data.na_values]
    columns = {
        name: type_column(
            name,
            frame[name],
            notation,
            pipeline.cleaning,
            gap_words,
            stated.get(name),
            synonyms.get(name),
        )
        for name in names
        if name in needed
    }
    findings = clear_markers(list(columns.values()), data.detect_markers)
    only_feature = len(wanted) == 1
    for name in wanted:
        if name not in roles.values():
            settle(columns[name], find_ids and name not in stated and not only_feature)
    features = [
        columns[name] for name in wanted if columns[name].kind not in ("id", "constant", "empty")
    ]
    survey = Survey(
        frame,
        notation,
        columns,
        {role: columns[n] for role, n in roles.items()},
        features,
        np.ones(len(frame), bool),
        findings,
    )
    if "time" in roles and survey.roles["time"].kind not in ("numeric", "datetime"):
        raise InputError(
            f"The time column {roles['time']!r} holds neither dates nor numbers. "
            "Write its times like 2026-01-31, or choose another column."
        )
    _describe(survey, stated)
    return survey


def _roles(pipeline: Pipeline, names: list[str]) -> dict[str, str]:
    forecast, validation = pipeline.forecast, pipeline.validation
    given = {
        "target": pipeline.data.target,
        "weight": pipeline.data.weight,
        "group": forecast.series if forecast else validation.group,
        "time": forecast.time if forecast else validation.time,
    }
    roles = {
        role: find_column(name, names, ROLE_SETTINGS[role]) for role, name in given.items() if name
    }
    if len(set(roles.values())) < len(roles):
        settings = ", ".join(ROLE_SETTINGS[role] for role in roles)
        raise InputError(f"One column has two roles. Name different columns in {settings}.")
    return roles


def _wanted(pipeline: Pipeline, names: list[str], roles: dict[str, str]) -> list[str]:
    """The columns that may become features."""
    data, forecast = pipeline.data, pipeline.forecast
    chosen, setting = (
        (forecast.known, "forecast.known") if forecast else (data.columns, "data.columns")
    )
    allowed = (
        set(names) if chosen is None else {find_column(name, names, setting) for name in chosen}
    )
    allowed -= {find_column(name, names, "data.ignore") for name in data.ignore}
    # A group's name says nothing about the unseen groups that the split asks about.
    allowed -= {name for role, name in roles.items() if role != "time" or forecast}
    return [name for name in names if name in allowed]


def _describe(survey: Survey, stated: dict[str, str]) -> None:
    for name, typed in survey.columns.items():
        if typed.kind == "id" and name not in stated and typed not in survey.roles.values():
            kind = "categorical" if typed.values is None else "numeric"
            message = f"{name!r} is different in nearly every row, so it is left out as an id."
            survey.findings.append(
                Finding("id", name, message, pipeline_line("data", "types", {name: kind}), True)
            )
        if typed.stray_cells:
            message = (
                f"{name!r} is {typed.kind} but for {typed.stray_cells:,} cells "
                f"({listed([word[:30] for word in typed.stray_words], 3)}), "
                "which are treated as missing."
            )
            fix = pipeline_line("data", "types", {name: "categorical"})
            survey.findings.append(Finding("stray_words", name, message, fix, True))
        if typed.merged_cells:
            survey.changes.append(
                f"Merged {typed.merged_cells:,} cells of {name!r} into another spelling."
            )
    for kind in ("constant", "empty"):
        if names := [name for name, typed in survey.columns.items() if typed.kind == kind]:
            survey.changes.append(f"Left out {len(names):,} {kind} columns: {listed(names)}.")
