"""Learns the words and word pairs of a text column."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sweepwright.data.text import NOTHING, UNKNOWN, TextColumn, pieces_of

MAX_WORDS = 20_000
MAX_PAIRS = 20_000
_PUNCTUATION = string.punctuation.translate(str.maketrans("", "", "$%#@")) + "“”‘’…\r\n\t"


def learn_text(name: str, texts: Sequence[str]) -> TextColumn:
    """A text column whose vocabulary is the texts' commonest words and word pairs."""
    rows = [pieces_of(text) for text in texts]
    spellings = Counter(piece for row in rows for piece in row)
    word_of = {spelling: _word(spelling) for spelling in spellings}
    counts: Counter[str] = Counter()
    for spelling, count in spellings.items():
        counts[word_of[spelling]] += count
    common = [word for word, count in counts.most_common(MAX_WORDS) if count > 1]
    terms = {word: term for term, word in enumerate(common, UNKNOWN + 1)}
    lookup = {s: terms[word] for s, word in word_of.items() if word in terms}
    for word, term in terms.items():
        for variant in (word, word.upper(), word.title(), *(word + mark for mark in ".,!?")):
            lookup.setdefault(variant, term)
    size = len(terms) + 2
    pairs = Counter(
        lookup[a] * size + lookup[b]
        for row in rows
        for a, b in pairwise(row)
        if a in lookup and b in lookup
    )
    keys = sorted([-1, *(key for key, count in pairs.most_common(MAX_PAIRS) if count > 2)])
    lookup[""] = NOTHING
    return TextColumn(name, " ".join(lookup), np.array(list(lookup.values())), size, np.array(keys))


def _word(spelling: str) -> str:
    word = spelling.casefold().strip(_PUNCTUATION) or spelling
    # In a long number, such as a phone number, only the length says anything.
    return re.sub(r"[0-9]{4,}", lambda digits: "0" * len(digits[0]), word)
