"""Learns the terms of a text column."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from sweepwright.config.tuned.training import TEXT
from sweepwright.core.arrays import Array, thinned
from sweepwright.data.alphabet import learn_alphabet
from sweepwright.data.text import NOTHING, UNKNOWN, TextColumn, ngrams_in


def learn_text(name: str, texts: Sequence[str], reads_digits: bool = True) -> TextColumn:
    """A text column whose terms are the commonest in the rows' `texts`.

    Unless it `reads_digits`, it passes over them.
    """
    characters = sum(map(len, set(texts)))
    rows = len(texts) * TEXT.vocabulary_characters // (characters + 1)
    repeats = Counter(thinned(texts, max(2, min(rows, TEXT.vocabulary_rows))))
    alphabet = learn_alphabet(repeats, reads_digits)
    words_of = {text: alphabet.words(text) for text in repeats}

    counts = Counter(word for text in repeats.elements() for word in words_of[text])
    common = [word for word, count in counts.most_common(TEXT.most_words) if count > 1]
    lookup = {word: term for term, word in enumerate(common, UNKNOWN + 1)} | {"": NOTHING}
    size = len(common) + 2
    pairs = Counter(
        lookup[a] * size + lookup[b]
        for text in repeats.elements()
        for a, b in pairwise(words_of[text])
        if a in lookup and b in lookup
    )
    # The first key, which no pair has, spares ONNX an empty lookup.
    pair_keys = [-1, *(key for key, count in pairs.most_common(TEXT.most_pairs) if count > 2)]
    has_ngrams = characters <= TEXT.most_ngram_characters
    return TextColumn(
        name,
        " ".join(lookup),
        np.array(list(lookup.values())),
        size,
        np.array(pair_keys),
        alphabet,
        _common_ngrams(list(words_of.values()) if has_ngrams else []),
    )


def _common_ngrams(rows: list[list[str]]) -> Array:
    codes, keys = pd.factorize(ngrams_in(rows)[1])
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, kind="stable")[: TEXT.most_ngrams]
    return keys[commonest[counts[commonest] > 1]]
