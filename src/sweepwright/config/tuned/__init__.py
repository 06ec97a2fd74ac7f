"""The constants that were tuned by measurement, each with its reason. A run saves them.

For an ablation, set SWEEPWRIGHT_TUNED to JSON such as {"pacing": {"job_share": 0.9}}. Limits on
input and sizes of blocks are not here, since they change no result.
"""

import json
import os
from dataclasses import asdict
from typing import Any

RECORDS: dict[str, Any] = {}


def tuned[R](name: str, record: type[R]) -> R:
    """The record's one instance, with what the environment changes. Workers inherit that."""
    changes = json.loads(os.environ.get("SWEEPWRIGHT_TUNED", "{}"))
    RECORDS[name] = record(**changes.get(name, {}))
    return RECORDS[name]


def tuned_values() -> dict[str, Any]:
    """Every record in use, as plain data."""
    return {name: asdict(record) for name, record in RECORDS.items()}
