"""Reads a Parquet file or a folder of them, and makes columns to write to one."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from sweepwright.core.errors import InputError
from sweepwright.data.cells import texts_of

# pandas has no types that hold these as they are, with nulls among them.
_EXACT = (
    pa.types.is_integer,
    pa.types.is_boolean,
    pa.types.is_decimal,
    pa.types.is_date,
    pa.types.is_time,
)


def open_dataset(path: Path, parts: list[Path]) -> Any:
    """The Parquet files `parts`, which are at or under `path`, as one Arrow dataset."""
    from pyarrow import dataset

    if not parts:
        raise InputError(f"{path} is a folder with no Parquet files. Name a file in it.")
    sources = [str(part) for part in parts]
    # Spark's times reach the year 9999, which nanoseconds do not.
    kind = dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    folder_names = parts[0].relative_to(path).parent.parts
    keys = [name.partition("=")[0] for name in folder_names if "=" in name]
    # As text, so that a folder named zip=02134 keeps its zero.
    folders = dataset.partitioning(pa.schema([(k, pa.string()) for k in keys]), flavor="hive")
    options = {"format": kind, "partitioning": folders, "partition_base_dir": str(path)}
    table = dataset.dataset(sources, **options)
    # A later part may have a further column, or values where the first has only nulls.
    schemas = [table.schema, *(part.physical_schema for part in table.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return dataset.dataset(sources, schema, **options)


def read_chunks(table: Any, rows: int) -> Iterator[pd.DataFrame]:
    """An Arrow dataset as frames of up to `rows` rows. A named index becomes columns."""
    for batch in table.to_batches(batch_size=rows, batch_readahead=1, fragment_readahead=1):
        frame = batch.to_pandas(
            integer_object_nulls=True, maps_as_pydicts="lossy", types_mapper=_exact_dtype
        )
        yield frame.reset_index(drop=not any(frame.index.names))


def _exact_dtype(arrow_type: pa.DataType) -> pd.ArrowDtype | None:
    return pd.ArrowDtype(arrow_type) if any(is_a(arrow_type) for is_a in _EXACT) else None


def arrow_column(cells: Any) -> pa.Array:
    """The cells with their type, or as text if they share none that Parquet holds."""
    with suppress(pa.ArrowException, TypeError, OverflowError):
        column = pa.array(cells, from_pandas=True)
        if not isinstance(column.type, pa.BaseExtensionType):
            return column
    return pa.array([text or None for text in texts_of(cells)], pa.string())
