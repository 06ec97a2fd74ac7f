"""Makes a file of a table that is none, so that every table is read in the same way."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from sweepwright.core.errors import InputError
from sweepwright.core.files import is_stream
from sweepwright.data.limits import check_size
from sweepwright.data.parquet import arrow_column
from sweepwright.data.tables import unique_names

# A pipe has no ending to tell its format.
_ENDINGS = {
    b"PAR1": ".parquet",
    b"{": ".jsonl",
    b"[{": ".json",
    b"[\n": ".json",
    b"\x1f\x8b": ".csv.gz",
}


@contextmanager
def as_file(source: Any, query: str | None = None, copies: bool = False) -> Iterator[Path]:
    """Yields a temporary file of a frame, of standard input, or of a database's `query`.

    A path is yielded itself, unless it `copies`.
    """
    is_path = isinstance(source, str | Path) and not is_stream(source)
    is_database = is_stream(source) and source != "-"
    if is_database and not query:
        raise InputError("A database needs a query: --set data.query='select * from customers'.")
    if query and not is_database:
        raise InputError("data.query needs a database's URL in place of a file. Give one, or none.")
    if is_path and not copies:
        yield Path(source)
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if is_path:
            yield Path(shutil.copy(source, folder))
        elif query:
            from sweepwright.data.database import read_query

            yield _written(read_query(source, query), folder / "query.parquet")
        elif is_stream(source):
            yield _of_standard_input(folder)
        else:
            yield _written(_of_frame(source), folder / "frame.parquet")


def _of_standard_input(folder: Path) -> Path:
    start = sys.stdin.buffer.read(4)
    ending = next((ending for mark, ending in _ENDINGS.items() if start.startswith(mark)), ".csv")
    with (path := folder / f"standard-input{ending}").open("wb") as file:
        file.write(start)
        shutil.copyfileobj(sys.stdin.buffer, file)
    return path


def _of_frame(source: Any) -> pa.Table:
    frame = source.to_pandas() if hasattr(source, "to_pandas") else pd.DataFrame(source)
    check_size(*frame.shape)
    columns = [arrow_column(cells) for _, cells in frame.items()]
    return pa.table(columns, unique_names(frame.columns)[0])


def _written(table: pa.Table, path: Path) -> Path:
    from pyarrow import parquet

    parquet.write_table(table, path)
    return path
