"""Opens a table file of any supported format."""

import hashlib
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from sweepwright.config.pipeline import Reading
from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer, too_little_time
from sweepwright.core.errors import InputError, suggestion
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.data import delimited, json_records, parquet, workbooks
from sweepwright.data.cells import compact, match_name, name_key
from sweepwright.data.layout import Expected, Header, find_header
from sweepwright.data.limits import check_size
from sweepwright.data.parse_options import ParseOptions, StoredParseOptions
from sweepwright.data.tables import Table, unique_names
from sweepwright.data.tidy import Chunk, blank_rows, has_content, named_lines, tidied

# Each column of each chunk has a fixed cost, so a wide table's chunks hold more cells.
CHUNK_CELLS, LEAST_CHUNK_ROWS, MOST_CHUNK_ROWS = 1_000_000, 2000, 100_000
JSON_CHUNK_ROWS = 20_000
_UNREADABLE = (OSError, ValueError, EOFError, LookupError, ImportError, RecursionError)
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, pa.ArrowException)


class TableFile:
    """A table file of any supported format, which yields its cells as they were written.

    `expected` is given for a file to be predicted.
    """

    def __init__(self, path: Path, reading: Reading, expected: Expected | None = None) -> None:
        if not path.exists():
            nearby = [p.name for p in path.parent.glob("*.*")] if path.parent.is_dir() else []
            hint = suggestion(path.name, nearby).partition("The choices")[0]
            raise InputError(f"There is no file {path}. {hint or 'Check the path.'}".strip())
        self.path, self._reading, self._expected = path, reading, expected
        self._header: Header | None = None
        self._dialect: delimited.Dialect | None = None
        self.findings: list[Finding] = []
        with self._explained():
            self._frames = self._open()
        self.findings += self._header.findings if self._header else []
        stored_options = expected.stored_options if expected else StoredParseOptions()
        separator = self._dialect.separator if self._dialect else None
        self.parse_options = ParseOptions(reading, stored_options, separator, self._whole_column)

    @property
    def is_headerless(self) -> bool:
        """Whether the columns have no names, from either the file or `data.names`."""
        return self._header is not None and not self._header.present and not self._reading.names

    def chunks(self) -> Iterator[Chunk]:
        """Every row, in order. An empty one between others stays, so that answers line up."""
        return self._chunks(self._frames())

    def blank_rows(self, frame: pd.DataFrame) -> Array:
        """A mask of a sheet's empty rows. In Parquet and JSON, an empty row counts as data."""
        return blank_rows(frame, self._header) if self._header else np.zeros(len(frame), bool)

    def read(self, timer: Timer | None = None, spelled: Iterable[str] | None = None) -> Table:
        """The rows of data. Its findings name those that were taken for something else.

        `spelled` names the columns whose text counts even if they hold decimals. By default, all.
        """
        if self._dialect and self._header and spelled is not None:
            names, keys = unique_names(self._header.names)[0], set(map(name_key, spelled))
            indices = [index for index, name in enumerate(names) if name_key(name) in keys]
            found = delimited.find_decimals(
                self._dialect, self._header, self._reading.decimal, indices
            )
            frames = delimited.read_chunks(self.path, self._dialect, self._header, found)
            with suppress(delimited.NotPlainError):
                table = self._gathered(self._chunks(frames), timer)
                table.samples = {names[index]: cells for index, cells in found.samples.items()}
                table.sampled_decimal = found.mark
                return table
        return self._gathered(self.chunks(), timer)

    def _chunks(self, frames: Iterator[pd.DataFrame]) -> Iterator[Chunk]:
        with self._explained():
            if self._header is None:
                yield from map(Chunk, filter(len, frames))
            else:
                yield from tidied(frames, self._header, self._reading)

    def _seconds_needed(self, sweep: Timer, reading: Timer, done_bytes: int) -> float:
        """Profiling, sending the table and a first fit each take about as long as reading it."""
        size = sum(part.stat().st_size for part in parts_of(self.path))
        return sweep.elapsed + 4 * reading.elapsed * max(1, size / max(done_bytes, 1))

    def _gathered(self, chunks: Iterator[Chunk], timer: Timer | None) -> Table:
        frames: list[Table] = []
        doubts, rows, reading = [], 0, Timer()
        for chunk in chunks:
            # Only a table that is itself too much for the budget: a busy machine is waited for.
            if timer and timer.expired and reading.worked > timer.seconds / 2:
                done = chunk.rows.memory_usage().sum() * (len(frames) + 1)
                raise too_little_time(timer.seconds, self._seconds_needed(timer, reading, done))
            if chunk.doubt:
                doubts += chunk.described()
                continue
            frame = chunk.rows
            if (blank := self.blank_rows(frame)).any():
                frame = frame[~blank]
            rows += len(frame)
            check_size(rows, frame.shape[1])
            frames.append(Table.of(frame, self._reading))
        if not rows or not frames[-1].columns:
            raise InputError(f"{self.path} has no rows of data. Add rows below the header.")
        findings = list(self.findings)
        if doubts:
            message = f"Left out: {named_lines(doubts)}."
            fix = pipeline_line("data", "detect_notes", False)
            findings.append(Finding("skipped_rows", None, message, fix, True))
        columns = _joined(frames)
        unnamed = self._header.unnamed if self._header and not self._expected else []
        for name in unnamed:
            if not has_content(columns[name], True).any():
                del columns[name]
        parse_options = ParseOptions(
            self._reading, self.parse_options.trained, self.parse_options.separator
        )
        return Table(columns, frames[-1].repeated, parse_options, self.is_headerless, findings)

    def _open(self) -> Callable[[], Iterator[pd.DataFrame]]:
        ending, endings = self.path.suffix.lower(), {s.lower() for s in self.path.suffixes[-2:]}
        if ending in (".parquet", ".pq") or self.path.is_dir():
            return self._parquet
        if ending in workbooks.ENDINGS:
            self._header, frame = workbooks.read_sheet(self.path, self._reading, self._expected)
            return lambda: iter([frame])
        if endings & {".jsonl", ".ndjson", ".json"} and not endings & {".csv", ".tsv"}:
            return self._json
        self._dialect = dialect = delimited.sniff(self.path, self._reading, self._expected)
        self._header = header = find_header(dialect.grid, self._reading, self._expected)
        if dialect.encoding == delimited.WESTERN and not self._reading.encoding:
            message = (
                f"{self.path.name} is not in UTF-8, so it is read as Windows-1252. If its letters "
                "look wrong, set data.encoding, such as cp1250 for Central Europe."
            )
            fix = pipeline_line("data", "encoding", "cp1250")
            self.findings.append(Finding("encoding", None, message, fix, True))
        if not self._expected:
            delimited.refuse_too_many_rows(self.path, len(header.names))
        return lambda: delimited.read_chunks(self.path, dialect, header, delimited.Decimals())

    def _parquet(self) -> Iterator[pd.DataFrame]:
        table = parquet.open_dataset(self.path, parts_of(self.path))
        check_size(0 if self._expected else table.count_rows(), len(table.schema))
        yield from parquet.read_chunks(table, chunk_rows(len(table.schema)))

    def _json(self) -> Iterator[pd.DataFrame]:
        return json_records.read_chunks(self.path, self._reading, self._expected, JSON_CHUNK_ROWS)

    def _whole_column(self, name: str) -> Iterator[pd.Series]:
        for rows, _ in self.chunks():
            names = unique_names(rows.columns)[0]
            if found := match_name(name, names):
                yield rows.iloc[:, names.index(found)]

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


def parts_of(path: Path) -> list[Path]:
    """The file itself, or a folder's Parquet files in order."""
    if not path.is_dir():
        return [path]
    return [
        part
        for part in sorted(path.rglob("*"))
        if part.suffix.lower() in (".parquet", ".pq")
        and part.is_file()
        and not any(name[0] in "._" for name in part.relative_to(path).parts)
    ]


def digest_of(path: Path) -> str:
    """The SHA-256 digest of a file, or of a Parquet folder."""
    digest = hashlib.sha256()
    for part in parts_of(path):
        digest.update(part.relative_to(path).as_posix().encode() if path.is_dir() else b"")
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def chunk_rows(width: int) -> int:
    """How many rows to handle at once in a table of `width` columns."""
    return min(MOST_CHUNK_ROWS, max(CHUNK_CELLS // max(width, 1), LEAST_CHUNK_ROWS))


def _joined(parts: list[Table]) -> dict[str, pd.Series]:
    """Each piece is let go as it is joined, so that the table is never in memory twice."""
    if len(parts) == 1:
        return parts[0].columns
    sizes = [part.rows for part in parts]
    names = dict.fromkeys(name for part in parts for name in part.columns)

    def joined(name: str) -> pd.Series:
        pieces = [
            part.columns.pop(name) if name in part.columns else pd.Series([None] * size)
            for part, size in zip(parts, sizes, strict=True)
        ]
        if len({str(piece.dtype) for piece in pieces}) > 1:
            pieces = [piece.astype(object) for piece in pieces]  # a common type could round them
        return compact(pd.concat(pieces, ignore_index=True))

    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return dict(zip(names, threads.map(joined, names), strict=True))
