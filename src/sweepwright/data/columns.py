"""A model's input columns. Each reads its cells the way that training did."""

import re
from collections import Counter
from dataclasses import field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.figures import number
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.cells import MISSING_WORDS, as_text, distinct, folded
from sweepwright.data.dates import EARLIEST, LATEST
from sweepwright.data.parse_options import ParseOptions, Style
from sweepwright.data.parsing import LARGEST, read_column

MISSING = 0


@storable("column.number")
class NumberColumn(Style):
    """An input column of numbers, or of dates as seconds.

    A number of the size `largest` is missing, and so is a date outside `earliest` to `latest`.
    """

    largest: float = LARGEST
    earliest: float = EARLIEST
    latest: float = LATEST

    @property
    def bounds(self) -> tuple[float, float]:
        """The limits at or beyond which a value is missing.

        Far-off dates count only if training kept some.
        """
        if self.kind != "datetime":
            return -self.largest, self.largest
        return min(self.earliest, self.low - 1), max(self.latest, self.high + 1)

    def encode(
        self, cells: Any, parse_options: ParseOptions, strays: Counter[str] | None = None
    ) -> Array:
        """The cells as floats, with NaN for missing values.

        With `strays`, a cell that cannot be read is missing and is counted there.
        """
        parsed = read_column(cells, self, parse_options)
        if strays is not None and len(parsed.bad_rows):
            strays[self.name] += len(parsed.bad_rows)
        elif not self.has_strays:
            parsed.refuse(cells, parsed.bad_rows)
        low, high = self.bounds
        is_value = (parsed.values > low) & (parsed.values < high)
        if self.markers:
            is_value &= ~np.isin(parsed.values, self.markers)
        return np.where(is_value, parsed.values, np.nan)

    def encode_plain(self, cells: list[Any]) -> list[float] | None:
        """The cells themselves if they need no reading, which spares one row NumPy's overhead."""
        is_plain = all(
            type(c) in (float, int) and abs(c) < self.largest and c not in self.markers
            for c in cells
        )
        return cells if is_plain and self.kind == "numeric" else None

    def shown(self, value: float) -> str:
        """An encoded value as people read it. Missing is empty."""
        if np.isnan(value):
            return ""
        if self.kind == "datetime":
            return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00")
        return f"{value:.0f}" if 1000 <= abs(value) < 10_000 else number(value)

    def is_novel(self, values: Array) -> Array:
        """A mask of the values outside the training range."""
        return (values < self.low) | (values > self.high)


def numbers_to_onnx(columns: list[NumberColumn], x: Tensor) -> Tensor:
    """`NumberColumn.encode`, for all such columns side by side."""
    lows, highs = np.array([column.bounds for column in columns]).T
    x = x.op("Greater", lows).op("And", x.op("Less", highs)).where(x, np.nan)
    for index in range(max(len(column.markers) for column in columns)):
        markers = [c.markers[index] if index < len(c.markers) else np.nan for c in columns]
        x = x.op("Equal", np.array(markers, dtype=float)).where(np.nan, x)
    return x


@storable("column.category")
class CategoryColumn:
    """An input column of categories, which it encodes as integers.

    Codes: 0 is missing, 1 the commonest level and so on, and one past the last is unseen.
    """

    kind: ClassVar[str] = "categorical"
    name: str
    levels: list[str]
    spellings: str
    spelling_codes: Array
    ignores_case: bool
    missing_words: list[str] = field(default_factory=lambda: sorted(MISSING_WORDS))

    @property
    def unseen(self) -> int:
        """The code of a category that training did not have."""
        return len(self.levels) + 1

    @cached_property
    def lookup(self) -> dict[str, int]:
        """The code of each known spelling."""
        pairs = zip(self.spellings.split("\0"), self.spelling_codes.tolist(), strict=True)
        return dict(pairs)

    def encode(self, cells: Any, parse_options: ParseOptions | None = None) -> Array:
        """The cells' codes, as floats. `parse_options` has no effect on categories."""
        codes, values = distinct(cells)
        return np.array(self.encode_plain(values), dtype=float)[codes]

    def encode_plain(self, cells: list[Any]) -> list[int]:
        """The cells' codes as a list, which spares a few rows NumPy's overhead."""
        return [self._code(as_text(cell)) for cell in cells]

    def _code(self, text: str) -> int:
        lookup = self.lookup
        if (code := lookup.get(text)) is not None:
            return code
        key = folded(text) if self.ignores_case else text
        if (code := lookup.get(key, lookup.get(spelled_as_number(key)))) is not None:
            return code
        return MISSING if folded(text) in self.missing_words else self.unseen

    def adopt(self, other: CategoryColumn) -> None:
        """Takes over the other column's synonyms and missing words, for the levels of both."""
        own = [MISSING, *(self.lookup.get(level, MISSING) for level in other.levels)]
        self.lookup = {text: own[code] for text, code in other.lookup.items()} | self.lookup
        self.spellings = "\0".join(self.lookup)
        self.spelling_codes = np.array(list(self.lookup.values()))

    def extended(self, cells: Any) -> CategoryColumn:
        """A copy with a further level for each category of the cells that it does not know."""
        levels, lookup = list(self.levels), dict(self.lookup)
        for text in dict.fromkeys(map(as_text, distinct(cells)[1])):
            if self._code(text) == self.unseen and "\0" not in text:
                key = folded(text) if self.ignores_case else text
                if key not in lookup:
                    levels.append(text.strip() if self.ignores_case else text)
                    lookup[key] = len(levels)
        codes = np.array(list(lookup.values()))
        return replace(self, levels=levels, spellings="\0".join(lookup), spelling_codes=codes)

    @cached_property
    def spellings_by_code(self) -> Array:
        """For each code, a text that encodes to it."""
        return np.array(["", *self.levels, "\x01unseen"], dtype=object)

    def shown(self, code: float) -> str:
        """An encoded value as people read it. Missing is empty."""
        return self.spellings_by_code[int(code)].lstrip("\x01")

    def is_novel(self, codes: Array) -> Array:
        """A mask of the unseen categories."""
        return codes == self.unseen


def spelled_as_number(text: str) -> str:
    """A number's text without leading or trailing zeros: 007,50 is 7.5. Other text is kept."""
    if match := re.fullmatch(r"(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?", text):
        return match[1] + match[2] + (f".{match[3]}" if match[3] else "")
    return text
