"""The largest table that is read."""

from sweepwright.core.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELL_CHARACTERS = 100_000
# A sparse matrix is made dense, at eight bytes a cell.
MAX_SPARSE_CELLS = 250_000_000


def check_size(rows: float = 0, columns: int = 0) -> None:
    """Raises `InputError` if a table has too many rows or columns."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Keep fewer columns, or set data.separator if it was misread."
        )
    if rows > MAX_ROWS:
        raise InputError(f"The table is over the limit of {MAX_ROWS:,} rows. Train on a sample.")


def cell_too_long(where: str) -> InputError:
    """The error for a cell over the length limit. `where` begins its message."""
    return InputError(
        f"{where} holds a cell over the limit of {MAX_CELL_CHARACTERS:,} characters. "
        "Shorten it, or look for a quote that is never closed."
    )
