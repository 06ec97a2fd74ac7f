"""Makes a file of a table that is none, so that every table is read in the same way."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from sweepwright.data.cells import texts_of
from sweepwright.data.limits import check_size
from sweepwright.data.tables import unique_names


@contextmanager
def as_file(source: Any, copies: bool = False) -> Iterator[Path]:
    """Yields the path itself unless it `copies`, or a temporary file that holds a frame."""
    is_file = isinstance(source, str | Path)
    if is_file and not copies:
        yield Path(source)
        return
    with tempfile.TemporaryDirectory() as folder:
        yield Path(shutil.copy(source, folder)) if is_file else _of_frame(source, Path(folder))


def _of_frame(source: Any, folder: Path) -> Path:
    from pyarrow import parquet

    frame = source.to_pandas() if hasattr(source, "to_pandas") else pd.DataFrame(source)
    check_size(*frame.shape)
    columns = [arrow_column(cells) for _, cells in frame.items()]
    parquet.write_table(pa.table(columns, unique_names(frame.columns)[0]), folder / "frame.parquet")
    return folder / "frame.parquet"


def arrow_column(cells: Any) -> pa.Array:
    """The cells with their type, or as text if they share none that Parquet holds."""
    try:
        column = pa.array(cells, from_pandas=True)
        if not isinstance(column.type, pa.BaseExtensionType):
            return column
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    return pa.array([text or None for text in texts_of(cells)], pa.string())
