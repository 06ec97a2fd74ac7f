"""Reads the result of a SQL query. No message shows the credentials."""

import pyarrow as pa
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import SQLAlchemyError

from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri, scrubbed
from sweepwright.data.limits import check_size
from sweepwright.data.parquet import arrow_column
from sweepwright.data.tables import unique_names

CHUNK_ROWS = 20_000


def read_query(url: str, query: str) -> pa.Table:
    """The query's rows. Its transaction is rolled back, so it changes nothing."""
    shown = public_uri(url).partition("?")[0]
    try:
        with create_engine(url, poolclass=NullPool).connect() as connection:
            # As it is written: a colon or a percent sign marks no parameter.
            options = {"no_parameters": True, "stream_results": True}
            result = connection.exec_driver_sql(query, execution_options=options)
            names = unique_names(result.keys())[0]
            parts: list[list[pa.Array]] = []
            for rows in result.partitions(CHUNK_ROWS):
                check_size(len(parts) * CHUNK_ROWS + len(rows), len(names))
                parts.append([arrow_column(cells) for cells in zip(*rows, strict=True)])
    except ImportError as error:
        raise InputError(
            f"{shown} needs the driver {error.name}. Install it; for PostgreSQL, "
            'pip install ".[postgres]" in a clone.'
        ) from None
    except InputError:
        raise
    except (SQLAlchemyError, ValueError) as error:
        cause = " ".join(scrubbed(str(getattr(error, "orig", error)), url).split())[:300]
        raise InputError(
            f"Cannot read from {shown}: {cause}. Check the URL and the query."
        ) from None
    if not parts:
        raise InputError(f"The query gives no rows from {shown}. Check its conditions.")
    return pa.table([_joined(pieces) for pieces in zip(*parts, strict=True)], names)


def _joined(pieces: tuple[pa.Array, ...]) -> pa.ChunkedArray:
    """A later chunk may have more digits, values where the first has none, or another type."""
    try:
        tables = [pa.table([piece], [""]) for piece in pieces]
        return pa.concat_tables(tables, promote_options="permissive")[0]
    except pa.ArrowException:
        return pa.chunked_array([arrow_column([cell for p in pieces for cell in p.to_pylist()])])
