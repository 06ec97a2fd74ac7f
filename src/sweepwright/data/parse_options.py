"""Decides what a cell such as 1,234 or 03/04/2026 means."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sweepwright.config.pipeline import Reading
from sweepwright.core.arrays import thinned
from sweepwright.core.errors import InputError
from sweepwright.core.storable import storable
from sweepwright.data.cells import EITHER, FEW, distinct, text_array
from sweepwright.data.dates import YEAR, Stamp, shown_order, split_date
from sweepwright.data.numbers import parse_amount, shown_marks

SAMPLE = 2000
# This many different cells that show a decimal mark settle it for their column.
ENOUGH_VOTES = 8
# A reading this many times outside training's range is not believed, if the other one is inside.
FAR = 10


@storable("data.parse_options")
class StoredParseOptions:
    """How the training file was written, where it showed."""

    decimal: str | None = None
    date_order: str | None = None
    headerless: bool = False
    separator: str | None = None


@dataclass(eq=False, repr=False)
class Style:
    """How a column of numbers or dates was written in training, and its range there.

    `markers` and `missing_words` mean "missing" in it. So does any other word, if it `has_strays`.
    `counting` is what its dates counted, if they were numbers. `unit` is None until it is learned.
    If it `is_local`, a date counts by its own clock, which was last `utc_offset` seconds ahead.
    """

    name: str
    kind: str
    low: float = np.nan
    high: float = np.nan
    markers: list[float] = field(default_factory=list)
    missing_words: list[str] = field(default_factory=list)
    unit: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    counting: str | None = None
    has_strays: bool = False
    is_local: bool = field(default=False, kw_only=True)
    utc_offset: float | None = field(default=None, kw_only=True)

    @property
    def size(self) -> float:
        """The largest magnitude in training."""
        return max(-self.low, self.high)

    def last_year(self) -> int | None:
        """The end of a century that has training's dates in its middle."""
        if not self.low <= self.high:
            return None
        first, last = _year_of(self.low), _year_of(min(self.high, 120 * YEAR))
        return last + ((99 - (last - first)) // 2 if last - first < 100 else 10)


@dataclass(frozen=True)
class Votes:
    """A tally of what a column's cells show of its decimal mark or date order.

    `choice` is what most cells show, and `telling` how many show it. `open` counts the ambiguous
    cells, and `example` is a middling one of those.
    """

    choice: str | None
    telling: int
    open: int
    example: str | None

    @property
    def is_clear(self) -> bool:
        """Whether enough cells show the choice. One stray cell does not outvote a column."""
        return self.telling >= min(self.open, 2) and 30 * self.telling >= self.open

    @classmethod
    def of(cls, shown: Iterable[tuple[str, str | None]], enough: float = np.inf) -> Votes:
        """Tallies pairs of a text and what it shows, until a choice has `enough` votes."""
        counts, undecided = Counter[str](), []
        for text, choice in shown:
            if choice == EITHER:
                undecided.append(text)
            elif choice:
                counts[choice] += 1
                if counts[choice] >= enough:
                    break
        choice, telling = max(sorted(counts.items()), key=lambda pair: pair[1], default=(None, 0))
        undecided.sort(key=lambda text: (len(text), text))
        example = undecided[len(undecided) // 2] if undecided else None
        return cls(choice, telling, len(undecided), example)


@dataclass(frozen=True)
class ParseOptions:
    """Decides the decimal mark and the date order of a table's columns.

    Asks, in turn: the user's setting, the column, the other columns in use, the training file.

    `separator` is None unless the table is separated text. `peers` are the columns of numbers and
    dates that are read with this one. `whole` yields all of a column, of a file read in chunks.
    """

    stated: Reading = field(default_factory=Reading)
    trained: StoredParseOptions = field(default_factory=StoredParseOptions)
    separator: str | None = None
    whole: Callable[[str], Iterable[Any]] = lambda name: ()
    peers: Callable[[], Iterable[tuple[Style, Any]]] = tuple
    # A file's later chunks are read as its first was.
    _decided: dict[str, str] = field(default_factory=dict)

    def beside(self, peers: Callable[[], Iterable[tuple[Style, Any]]]) -> ParseOptions:
        """A copy that consults these `peers`."""
        return replace(self, peers=peers)

    def decimal(self, style: Style, cells: Any) -> str | None:
        """The column's decimal mark, or None if no cell has a point or a comma."""
        if known := self.stated.decimal or self._decided.get(style.name):
            return known
        own = _decimal_votes(cells)
        if own.example is None:
            return own.choice
        mark = own.choice if own.is_clear else self._decimal_elsewhere(style, own.example)
        mark = mark or own.choice
        if mark is None:
            raise InputError(
                f"Column {style.name!r}: {own.example} could be a decimal or a number of "
                "thousands, and no other cell decides it. "
                "Add --set data.decimal=, or --set data.decimal=."
            )
        self._decided[style.name] = mark
        return mark

    def date_order(self, style: Style, stamps: Iterable[tuple[str, Stamp | None]]) -> str | None:
        """The column's date order, or None if no cell has a day and a month before its year."""
        if known := self.stated.date_order or self._decided.get(style.name):
            return known
        own = _order_votes(stamps)
        order = own.choice
        if order is None and own.example is not None:
            others = (
                cells
                for peer, cells in self.peers()
                if peer.kind == "datetime" and style.date_order in (None, peer.date_order)
            )
            order = _first_order(self.whole(style.name)) or _first_order(others)
            order = order or style.date_order or self.trained.date_order
            if order is None:
                raise InputError(
                    f"Column {style.name!r}: {own.example} could be day-first or month-first, and "
                    "no other date decides it. "
                    "Add --set data.date_order=day_first (or month_first)."
                )
        if order is not None:
            self._decided[style.name] = order
        return order

    def _decimal_elsewhere(self, style: Style, example: str) -> str | None:
        has_commas, has_point = self.separator in (None, ","), "." in example
        shown = Counter(
            votes.choice
            for peer, votes in self._peer_marks
            if style.decimal in (None, peer.decimal) and votes.telling >= (3 if has_commas else 1)
        )
        by_peers = max(shown, key=shown.__getitem__, default=None)
        if by_peers == "." or (by_peers and not (has_commas and has_point)):
            return by_peers
        # Programs write 12.345 between commas all the time. Only a known range backs up the peers.
        if by_peers:
            return _nearer(example, by_peers, style) if style.low <= style.high else None
        # Semicolons come from places that write decimal commas; tabs and bars from anywhere.
        usual = "." if has_commas or (has_point and self.separator != ";") else None
        trained = style.decimal or self.trained.decimal
        if self.separator in (None, self.trained.separator):
            return trained or usual
        # A file that is not separated as training's was may well have another mark.
        if usual and (self.trained.separator or not trained):
            return usual
        return trained and _nearer(example, trained, style)

    @cached_property
    def _peer_marks(self) -> list[tuple[Style, Votes]]:
        """The columns of numbers in which many cells, and no stray few, show the mark."""
        samples = [(s, _texts(thinned(c, 100))) for s, c in self.peers() if s.kind == "numeric"]
        tallies = [(style, Votes.of(shown_marks(texts)), len(texts)) for style, texts in samples]
        return [(style, votes) for style, votes, count in tallies if 5 * votes.telling >= count]


# For asking whether cells can be read at all.
ANY_OPTIONS = ParseOptions(Reading(decimal=".", date_order="day_first"))


def _year_of(seconds: float) -> int:
    return int(np.datetime64(int(seconds), "s").astype("datetime64[Y]").astype(int)) + 1970


def _texts(cells: Any) -> list[str]:
    return [cell.strip() for cell in list(cells) if isinstance(cell, str)]


def _decimal_votes(cells: Any) -> Votes:
    def marked() -> Iterator[str]:
        if (array := text_array(cells)) is None:
            texts = (cell for cell in distinct(cells)[1] if isinstance(cell, str))
            different = dict.fromkeys(text for text in texts if "." in text or "," in text)
            yield from thinned(list(different), SAMPLE)
            return
        # The first few cells mostly settle it, which spares a search of the others.
        head = dict.fromkeys(filter(None, array[:FEW].to_pylist()))
        yield from head
        from sweepwright.data.arrow_numbers import with_marks

        rest = thinned(with_marks(array), SAMPLE).unique().to_pylist()
        yield from (text for text in rest if text not in head)

    return Votes.of(shown_marks(map(str.strip, marked())), ENOUGH_VOTES)


def _order_votes(stamps: Iterable[tuple[str, Stamp | None]]) -> Votes:
    return Votes.of((text, shown_order(stamp)) for text, stamp in stamps)


def _first_order(columns: Iterable[Any]) -> str | None:
    texts = (_texts(distinct(cells)[1]) for cells in columns)
    orders = (_order_votes((text, split_date(text)) for text in part).choice for part in texts)
    return next(filter(None, orders), None)


def _nearer(example: str, mark: str, style: Style) -> str:
    """The mark, unless only the other one puts the example near training's range."""

    def is_far(mark: str) -> bool:
        size = abs((parse_amount(example, mark) or (0, ""))[0])
        return size > FAR * style.size or FAR * size < style.low

    other = "," if mark == "." else "."
    return other if is_far(mark) and not is_far(other) else mark
