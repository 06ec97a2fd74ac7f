"""Finds the codes of categories inside an ONNX graph, on standard operators.

A cell is first looked up as it is spelled. One that training did not have is put in lower case and
split into words, and looked up by those.
"""

import string
import unicodedata
from collections.abc import Iterator

import numpy as np

from sweepwright.core.graph import Tensor
from sweepwright.data.cells import folded
from sweepwright.data.columns import CategoryColumn

NOT_FOUND = -1
MOST_WORDS = 32
# Each split pads its pieces to one length, so each has a bound.
SPLITS = {" ": 2 * MOST_WORDS, "\n": 2, "\r": 2, "\t": 2, "\xa0": 2}
# Words are known by a sum of their numbers, each times the factor of its place.
_FACTORS = np.random.default_rng(0).integers(2**33, size=MOST_WORDS + 2)
# Every machine has the locale "C", which puts only these letters in lower case.
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def categories_to_onnx(columns: list[CategoryColumn], cells: list[Tensor]) -> Tensor:
    """`CategoryColumn.encode`, for all such columns side by side."""
    graph, count = cells[0].graph, len(columns)
    found = [
        x.lookup(list(column.lookup), list(column.lookup.values()), NOT_FOUND)
        for column, x in zip(columns, cells, strict=True)
    ]
    codes = graph.side_by_side(found).flat()
    others = codes.op("Equal", NOT_FOUND).nonzero()
    owners = others % count

    numbers, by_key = _words_and_keys(columns)
    texts = graph.side_by_side(cells).flat().op("Gather", others)
    keys = texts.each(lambda text: _key(text, numbers), np.int64, 1).flat() + owners
    by_words = keys.lookup(list(by_key), list(by_key.values()), NOT_FOUND)
    unseen = graph.op("Gather", [column.unseen for column in columns], owners)
    by_words = by_words.op("Equal", NOT_FOUND).where(unseen, by_words)
    return codes.op("ScatterElements", others, by_words).op("Reshape", [-1, count])


def _words_and_keys(columns: list[CategoryColumn]) -> tuple[dict[str, int], dict[int, int]]:
    """A number for each spelling of a word, and the code for each key that `_key` may give."""
    by_word: dict[str, int] = {}
    by_key, factors = {}, _FACTORS[1:].tolist()
    for index, column in enumerate(columns):
        texts = list(_folded_spellings(column))
        for text, code in zip(texts, column.encode_plain(texts), strict=True):
            if len(words := text.split()) <= MOST_WORDS:
                numbers = (by_word.setdefault(word, len(by_word) + 2) for word in words)
                by_key[sum(map(int.__mul__, numbers, factors, strict=False)) + index] = code
    by_form = {form: number for word, number in by_word.items() for form in _forms(word)}
    return by_form | by_word | {"": 0}, by_key


def _folded_spellings(column: CategoryColumn) -> Iterator[str]:
    spellings = [*column.missing_words, *(column.lookup if column.ignores_case else ())]
    for text in dict.fromkeys(map(folded, ["", *spellings])):
        yield from (text, f"{text}.")
        if text.isdigit():
            yield f"{text}.0"


def _forms(word: str) -> set[str]:
    """What is left of a word's other cases, with its accents joined or apart."""
    if word.isascii():
        return set()
    cases = (word, word.upper(), word.title())
    forms = (unicodedata.normalize(form, case) for case in cases for form in ("NFC", "NFD"))
    return {form.translate(_LOWER) for form in forms}


def _key(text: Tensor, numbers: dict[str, int]) -> Tensor:
    graph = text.graph
    pieces = text.op(
        "StringNormalizer", case_change_action="LOWER", locale="C", is_case_sensitive=1
    )
    for delimiter, most in SPLITS.items():
        split = graph.op_with_outputs("StringSplit", 2, pieces, delimiter=delimiter, maxsplit=most)
        # An empty piece more, since a text that is empty has none.
        pieces = split[0].flat().op("Concat", np.array([""], object), axis=0)
    words = pieces.lookup(list(numbers), list(numbers.values()), 1)
    places = words.op("Min", 1).op("CumSum", 0).op("Min", MOST_WORDS + 1)
    return (words * graph.op("Gather", _FACTORS, places)).sum(axis=0)
