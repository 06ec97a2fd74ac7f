"""Opens a table file of any supported format."""

import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from sweepwright.config.pipeline import Reading
from sweepwright.core.clock import Clock, too_little_time
from sweepwright.core.errors import InputError, suggestion, unknown
from sweepwright.data import delimited
from sweepwright.data.cells import as_text, name_key
from sweepwright.data.layout import Header, find_header
from sweepwright.data.limits import check_size
from sweepwright.data.notation import Habits, Notation
from sweepwright.data.tidy import tidied

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
CHUNK_CELLS = 1_000_000
WIDE_CHUNK_ROWS = 5000
MOST_CHUNK_CELLS = 10_000_000
# Roughly how quickly a file is read, typed and sent to the workers.
BYTES_A_SECOND = 30e6
_UNREADABLE = (OSError, ValueError, EOFError, LookupError, ImportError, RecursionError)
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class TableFile:
    """Columns in `text_columns` keep their spelling. The `trained` arguments describe the file
    that a model was trained on, when this one is to be predicted."""

    def __init__(
        self,
        path: Path,
        reading: Reading,
        text_columns: Collection[str] = (),
        trained: Habits | None = None,
        trained_names: Sequence[str] = (),
    ) -> None:
        if not path.is_file():
            nearby = [p.name for p in path.parent.glob("*.*")] if path.parent.is_dir() else []
            hint = suggestion(path.name, nearby).partition("The choices")[0]
            raise InputError(f"There is no file {path}. {hint or 'Check the path.'}".strip())
        self.path, self._reading, self._for_predicting = path, reading, trained is not None
        self._text_keys = set(map(name_key, text_columns))
        self.notation = Notation(self._text_cells, reading, trained or Habits())
        self._find_header = partial(
            find_header,
            reading=reading,
            trained=trained_names,
            bare=self.notation.trained.headerless,
        )
        with self._explained():
            self._chunks = self._open()

    def chunks(self) -> Iterator[pd.DataFrame]:
        with self._explained():
            yield from self._chunks()

    def read(self, clock: Clock | None = None) -> pd.DataFrame:
        parts: list[dict[str, pd.Series]] = []
        sizes: list[int] = []
        for chunk in self.chunks():
            if clock and clock.expired:
                raise too_little_time(
                    clock.budget, clock.elapsed + 4 + self.path.stat().st_size / BYTES_A_SECOND
                )
            sizes.append(len(chunk))
            check_size(sum(sizes), chunk.shape[1])
            parts.append(dict(chunk.items()))
        if not sum(sizes):
            raise InputError(f"{self.path} has no rows of data. Add rows below the header.")
        if len(parts) == 1:
            return chunk
        del chunk

        def joined(name: str) -> pd.Series:
            """Each piece is let go as it is joined, so that the table is never in memory twice."""
            pieces = (
                p.pop(name) if name in p else pd.Series(np.full(n, np.nan))
                for p, n in zip(parts, sizes, strict=True)
            )
            return pd.concat(pieces, ignore_index=True)

        names = dict.fromkeys(name for part in parts for name in part)
        return pd.DataFrame({name: joined(name) for name in names}, copy=False)

    def _open(self) -> Callable[[], Iterator[pd.DataFrame]]:
        suffixes = {suffix.lower() for suffix in self.path.suffixes[-2:]}
        if self.path.suffix.lower() in (".parquet", ".pq"):
            return self._parquet
        if self.path.suffix.lower() in WORKBOOKS:
            return self._workbook()
        if suffixes & {".jsonl", ".ndjson", ".json"} and not suffixes & {".csv", ".tsv"}:
            return self._json
        dialect = delimited.sniff(self.path, self._reading)
        header = self._header(dialect.grid)
        if not self._for_predicting:
            delimited.refuse_too_many_rows(self.path, len(header.names))
        decimal = self._reading.decimal or delimited.sampled_decimal(dialect, header)
        self.notation.sampled_decimal = self.notation.used.decimal = decimal
        if dialect.separator != "," and not self._only_points(dialect):
            self.notation.usual_decimal = None
        cells = CHUNK_CELLS if self._for_predicting else 4 * CHUNK_CELLS
        rows = _chunk_rows(cells, len(header.names))
        read = partial(
            delimited.read_chunks, self.path, dialect, header, decimal, self._is_text, rows
        )
        return lambda: tidied(read(), header, self._for_predicting)

    @staticmethod
    def _only_points(dialect: delimited.Dialect) -> bool:
        """Semicolons come from places that write decimal commas; tabs and bars from anywhere."""
        return dialect.separator != ";" and not any("," in c for row in dialect.grid for c in row)

    def _header(self, grid: list[list[str]]) -> Header:
        header = self._find_header(grid)
        self.notation.used.headerless = not header.present and not self._reading.names
        return header

    def _is_text(self, name: str) -> bool:
        return name_key(name) in self._text_keys

    def _parquet(self) -> Iterator[pd.DataFrame]:
        from pyarrow import parquet

        with parquet.ParquetFile(self.path) as file:
            width = file.metadata.num_columns
            check_size(0 if self._for_predicting else file.metadata.num_rows, width)
            for batch in file.iter_batches(_chunk_rows(CHUNK_CELLS, max(width, 1))):
                frame = batch.to_pandas(date_as_object=False)
                yield frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)

    def _json(self) -> Iterator[pd.DataFrame]:
        options = {
            "dtype": False,
            "convert_dates": False,
            "convert_axes": False,
            "precise_float": True,
        }
        encoding = self._reading.encoding or "utf-8-sig"
        with get_handle(self.path, "r", encoding=encoding, compression="infer") as opened:
            is_array = opened.handle.read(1000).lstrip().startswith("[")
        if is_array:
            yield pd.read_json(self.path, encoding=encoding, **options).rename(columns=str)
            return
        names: dict[str, None] = {}
        with pd.read_json(
            self.path, lines=True, chunksize=20_000, encoding=encoding, **options
        ) as reader:
            for chunk in reader:
                names |= dict.fromkeys(chunk.columns)  # a record may leave out a null
                yield chunk.reindex(columns=list(names)).reset_index(drop=True).rename(columns=str)

    def _workbook(self) -> Callable[[], Iterator[pd.DataFrame]]:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with CalamineWorkbook.from_path(self.path) as book:
                wanted = self._reading.sheet
                if wanted and wanted not in book.sheet_names:
                    raise unknown("sheet (data.sheet)", wanted, book.sheet_names)
                sheets = [
                    book.get_sheet_by_name(n) for n in ([wanted] if wanted else book.sheet_names)
                ]
                sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
                check_size(sheet.height, sheet.width)
                rows = sheet.to_python(skip_empty_area=self._reading.skip_rows is None)
        except CalamineError as error:
            raise ValueError(str(error)) from error
        header = self._header([[as_text(cell).strip() for cell in row] for row in rows[:300]])
        cells = [[None if cell == "" else cell for cell in row] for row in rows[header.first_row :]]
        frame = pd.DataFrame(cells, columns=header.names)
        return lambda: tidied([frame], header, self._for_predicting)

    def _text_cells(self) -> Iterator[pd.Series]:
        for chunk in self.chunks():
            yield from text_cells(chunk, skip=self._is_text)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except UnicodeError as error:
            raise InputError(
                f"{self.path} is not in the expected encoding ({error}). "
                "Set data.encoding, such as --set data.encoding=cp1250."
            ) from error
        except (*_UNREADABLE, *_DAMAGED) as error:
            raise InputError(
                f"Cannot read {self.path}: {str(error)[:200]}. Check that the file is whole, and "
                "that its ending matches its format."
            ) from error


def _chunk_rows(cells: int, width: int) -> int:
    """Each column of each chunk has a fixed cost, so a wide table's chunks hold more cells."""
    return min(100_000, max(cells // width, min(WIDE_CHUNK_ROWS, MOST_CHUNK_CELLS // width)))


def text_cells(
    frame: pd.DataFrame, skip: Callable[[str], bool] = lambda _: False
) -> Iterator[pd.Series]:
    """The distinct text cells of each column, as evidence of the table's notation."""
    for name, column in frame.items():
        if column.dtype.kind == "O" and not skip(name):
            cells = {cell for cell in column.tolist() if isinstance(cell, str)}
            yield pd.Series(list(cells), dtype="str").str.strip()
