"""What looks wrong in a table."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Finding:
    """Something that looks wrong in a table. `fix` is the pipeline line that deals with it."""

    kind: str
    column: str | None
    message: str
    fix: str | None = None
    handled: bool = False


def pipeline_line(section: str, key: str, value: Any) -> str:
    """A line of pipeline YAML that sets `key` in `section`."""
    # JSON is valid YAML, and quotes any column name safely.
    return f"{section}: {{{key}: {json.dumps(value, ensure_ascii=False)}}}"
