"""Reads JSON Lines, or a JSON array of records."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.data.cells import match_name
from sweepwright.data.compression import open_bytes
from sweepwright.data.layout import Expected
from sweepwright.data.limits import check_size


def read_chunks(
    path: Path, reading: Reading, expected: Expected | None, rows: int
) -> Iterator[pd.DataFrame]:
    """The records as frames of up to `rows` rows, each with every column seen so far."""
    names: dict[str, None] = {}
    if expected:
        # A record may leave out a null, so a column's first value can come late.
        for records in _records(path, reading, rows):
            names |= {name: None for record in records for name in record}
            if all(match_name(name, names) for name in expected.uses):
                break
    for records in _records(path, reading, rows):
        names |= {name: None for record in records for name in record}
        check_size(columns=len(names))
        yield pd.DataFrame(records, columns=list(names), dtype=object)


def _records(path: Path, reading: Reading, rows: int) -> Iterator[list[dict[str, Any]]]:
    with open_bytes(path) as binary:
        file = io.TextIOWrapper(binary, reading.encoding or "utf-8-sig")
        is_array = file.read(1000).lstrip().startswith("[")
        file.seek(0)
        records = iter(json.load(file)) if is_array else _json_lines(file)
        while some := list(islice(records, rows)):
            if not all(isinstance(record, dict) for record in some):
                raise ValueError("each record must be an object of names and values")
            yield some


def _json_lines(lines: Iterable[str]) -> Iterator[Any]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} is not JSON ({error.msg})") from None
