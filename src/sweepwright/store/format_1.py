"""Opens a file of format 1: a skops file that names our classes by their module paths.

Each class becomes version 1 of its tagged part. The values here are format 1's, and never change.
"""

import io
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sweepwright.core.storable import Fields, restore
from sweepwright.store.foreign import load_foreign

_TAGS = {
    "Schema": "data.schema",
    "Habits": "data.parse_options",
    "NumberColumn": "column.number",
    "CategoryColumn": "column.category",
    "TextColumn": "column.text",
    "Target": "column.target",
    "Numbers": "encode.numbers",
    "DateParts": "encode.date_parts",
    "OneHot": "encode.one_hot",
    "LevelTable": "encode.level_table",
    "ArithmeticPairs": "encode.pairs",
    "TextProjection": "encode.text",
    "Impute": "impute.fill",
    "Rescale": "scale.affine",
    "SoftClip": "scale.soft_clip",
    "SignedLog": "scale.signed_log",
    "UnitLength": "scale.unit_length",
    "TargetScale": "scale.target",
    "Keep": "select.columns",
    "Project": "select.projection",
    "Ramps": "expand.ramps",
    "Features": "preprocessor",
    "Dense": "predict.dense",
    "Waves": "predict.periodic_embedding",
    "Trees": "predict.trees",
    "Boosted": "predict.lightgbm",
    "XBoosted": "predict.xgboost",
    "Symmetric": "predict.catboost",
    "Neighbours": "predict.neighbours",
    "Wrapped": "predict.estimator",
    "Margins": "predict.svc",
    "FoldModel": "fold_model",
    "Calibration": "calibration.temperature",
    "Conformal": "interval.conformal",
    "Correction": "ensemble.stacker",
    "Spread": "tabular.spread",
    "Branch": "tabular.branch",
    "Blend": "tabular.ensemble",
    "Classifier": "tabular.classifier",
    "Regressor": "tabular.regressor",
    "Nearest": "clustering.nearest_centre",
    "Clusterer": "clustering.model",
    "Calendar": "forecasting.calendar",
    "Outlook": "forecasting.member",
    "Forecaster": "forecasting.model",
}
_YEAR = 365.2425 * 86400
_RENAMED_FIELDS = {
    "places": "indices",
    "place": "index",
    "habits": "stored_options",
    "gap_words": "missing_words",
    "folds": "ignores_case",
    "features_key": "key",
    "waves": "embedding",
    "bend": "transform",
    "gain": "smearing",
    "blend": "ensemble",
    "correction": "stacker",
    "leaning": "class_weights",
    "outlooks": "forecasts",
}
# Constants that were in the code, and fields that only the later files of format 1 have.
_ADDED: dict[str, Fields] = {
    "NumberColumn": {
        "largest": 1e37,
        "earliest": -470 * _YEAR,
        "latest": 930 * _YEAR,
        "unit": "",
    },
    "CategoryColumn": {
        "gap_words": [
            "",
            "#div/0!",
            "#n/a",
            "#num!",
            "#ref!",
            "#value!",
            "-",
            "--",
            "---",
            ".",
            "..",
            "0000-00-00",
            "0000-00-00 00:00:00",
            "<na>",
            "?",
            "\\n",
            "missing",
            "n.a.",
            "n/a",
            "na",
            "nan",
            "nat",
            "nil",
            "none",
            "null",
            "\u2013",
            "\u2014",
        ]
    },
    "ArithmeticPairs": {"largest": 1e30},
    "Spread": {"least": 0.25},
    "Margins": {"limit": 2.0},
    "Forecaster": {"interval": 0.9},
}


class _Part:
    """Holds the fields of one of format 1's classes."""


def __getattr__(name: str) -> type:
    # skops finds a class by its module and its name.
    if name not in _TAGS:
        raise AttributeError(name)
    return type(name, (_Part,), {})


def load_format_1(path: Path, trust: Iterable[str]) -> Any:
    """Returns the content of a format 1 file, migrated to the current classes."""
    content = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            entry = old.read(name)
            if name == "schema.json":
                entry = json.dumps(json.loads(entry, object_hook=_redirected)).encode()
            new.writestr(name, entry)
    ours = [f"{__name__}.{name}" for name in _TAGS]
    return _migrated(load_foreign(content.getvalue(), trust, path, ours))


def _redirected(node: dict[str, Any]) -> dict[str, Any]:
    is_ours = str(node.get("__module__")).startswith("sweepwright.")
    return node | {"__module__": __name__} if is_ours else node


def _migrated(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_migrated, value))
    if type(value) is dict:
        return {key: _migrated(item) for key, item in value.items()}
    if not isinstance(value, _Part):
        return value
    name = type(value).__name__
    values = _ADDED.get(name, {}) | _migrated(vars(value))
    if name == "CategoryColumn":
        values["levels"] = values["levels"].split("\0") if values["levels"] else []
    if name in ("FoldModel", "Branch", "Clusterer"):
        values["preprocessor"] = values.pop("features")
    if values.pop("in_percent", False):
        values["unit"] = "%"
    renamed = {_RENAMED_FIELDS.get(key, key): item for key, item in values.items()}
    return restore(_TAGS[name], 1, renamed)
