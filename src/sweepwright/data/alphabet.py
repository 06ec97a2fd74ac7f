"""How a text's characters are read, so that case, accents and punctuation do not matter."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

import numpy as np

from sweepwright.core.graph import RUNTIME, Tensor
from sweepwright.core.storable import storable

SPACE = ord(" ")
# Chinese, Japanese, Thai, Lao, Burmese and Khmer put no space between words.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)
# Accents, apostrophes, and what is not shown. None of them ends a word.
_SILENT = re.compile("[\u0300-\u036f'\u2019\u02bc\u00ad\u200c\u200d\ufe0f]")
# Latin, Greek and Cyrillic, and their ligatures and wide forms.
_USUAL = (range(0x20, 0x530), range(0x1E00, 0x2070), range(0xFB00, 0xFB07), range(0xFF01, 0xFF5F))
LONGEST_READING = 6


class _Table(dict[int, str]):
    other = " "

    def __missing__(self, code: int) -> str:
        return self.other


@storable("column.alphabet")
class Alphabet:
    """Each of the `characters` is read as its entry in `readings`, and any other as `other`.

    Spaces in the result separate the words. It is stored, since Unicode's own tables change with
    the version of Python, and ONNX has none.
    """

    characters: str
    readings: list[str]
    other: str = " "

    @cached_property
    def _table(self) -> _Table:
        table = _Table(zip(map(ord, self.characters), self.readings, strict=True))
        table.other = self.other
        return table

    def words(self, text: str) -> list[str]:
        """The text's words, as they are read."""
        return [word for word in text.translate(self._table).split(" ") if word]

    def to_onnx(self, text: Tensor) -> Tensor:
        """The code points of one text's words, with one space around each word."""
        spaced = text.graph.op("StringConcat", np.array([" "], object), text)
        spaced = spaced.op("StringConcat", np.array([" "], object))
        characters = spaced.op(
            "Tokenizer", domain=RUNTIME, separators=[""], mincharnum=1, mark=0, pad_value=" "
        )
        known = len(self.characters)
        indices = characters.lookup(self.characters, range(known), known)
        # NumPy pads the shorter readings with zeros.
        table = np.array([*self.readings, self.other])[:, None].view(np.uint32).astype(np.int64)
        codes = text.graph.op("Gather", table, indices).flat()
        codes = codes.op("Compress", codes.op("Greater", 0))
        is_space = codes.op("Equal", SPACE)
        is_kept = is_space[:-1].op("And", is_space[1:]).op("Not")
        return codes[:1].op("Concat", codes[1:].op("Compress", is_kept), axis=0)


def learn_alphabet(texts: Iterable[str], reads_digits: bool = True) -> Alphabet:
    """For the texts' characters, and their other cases and forms.

    Unless it `reads_digits`, it passes over them.
    """
    seen = "".join(set(chain.from_iterable(texts)))
    seen += seen.upper() + seen.lower() + unicodedata.normalize("NFKD", seen)
    letters = {" ", *"".join(map(_reading, seen))}
    readings = {" ": " "}
    for character in sorted({*seen, *map(chr, chain(*_USUAL))}):
        reading = _reading(character)
        if reading != " " and (reading.isascii() or letters.issuperset(reading)):
            readings[character] = reading if reads_digits else re.sub(r"\d", "", reading)
    return Alphabet("".join(readings), list(readings.values()))


def _reading(character: str) -> str:
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    reading = "".join(map(_part, _SILENT.sub("", plain)))
    return " " if reading.isspace() or len(reading) > LONGEST_READING else reading


def _part(character: str) -> str:
    category = unicodedata.category(character)
    is_letter = category[0] in "LMN"
    # A sign such as $ or an emoji means something by itself.
    if (is_letter and UNSPACED.match(character)) or category in ("Sc", "So") or character == "%":
        return f" {character} "
    return character if is_letter else " "
