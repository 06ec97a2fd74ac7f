"""Learns the levels of a categorical column, and the spellings of each."""

from collections.abc import Mapping

import numpy as np

from sweepwright.data.cells import folded
from sweepwright.data.columns import MISSING, CategoryColumn, spelled_as_number

MAX_LEVELS = 200_000
TRUTHS = (("true", "yes", "y", "t", "1"), ("false", "no", "n", "f", "0"))


def learn_categories(
    name: str,
    counts: Mapping[str, int],
    synonyms: Mapping[str, str],
    missing: set[str],
    ignores_case: bool,
) -> CategoryColumn:
    """A categorical column with its levels, the commonest first.

    Parameters
    ----------
    counts : the number of rows with each spelling.
    synonyms : the level that a spelling stands for.
    missing : the lower-case words that mean a missing value.
    ignores_case : whether to merge spellings that differ in case or spacing.
    """
    key_of = folded if ignores_case else str
    renamed = {key_of(spelling): level for spelling, level in synonyms.items()}
    missing_spellings = ["", *missing]
    keys: dict[str, str] = {}
    totals: dict[str, int] = {}
    shown: dict[str, str] = {}
    for text, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        key = key_of(text)
        if not text.strip() or text.strip().lower() in missing:
            missing_spellings.append(text)
            continue
        level = renamed.get(key)
        if level is not None:
            key = key_of(level)
        keys[text] = key
        totals[key] = totals.get(key, 0) + count
        shown.setdefault(key, level or (text.strip() if ignores_case else text))
    order = sorted(totals, key=lambda key: (-totals[key], key))[:MAX_LEVELS]
    codes = {key: code for code, key in enumerate(order, 1)}
    lookup = _aliases(codes) | codes | {shown[key]: code for key, code in codes.items()}
    for spelling, level in synonyms.items():
        keys |= dict.fromkeys((spelling, key_of(spelling)), key_of(level))
    lookup |= {text: codes[key] for text, key in keys.items() if key in codes}
    lookup |= dict.fromkeys(missing_spellings, MISSING)
    lookup = {text: code for text, code in lookup.items() if "\0" not in text}
    levels = [shown[key].replace("\0", "") or "?" for key in order]
    return CategoryColumn(
        name, levels, "\0".join(lookup), np.array(list(lookup.values())), ignores_case
    )


def _aliases(codes: dict[str, int]) -> dict[str, int]:
    """What other formats make of a level: 00123 read as a number, or yes written as true."""
    aliases = {
        spelled_as_number(key): code
        for key, code in reversed(codes.items())
        if key[0] in "-0123456789"
    }
    if len(codes) == 2 and all(len(set(words) & codes.keys()) == 1 for words in TRUTHS):
        for words in TRUTHS:
            aliases |= dict.fromkeys(words, next(codes[word] for word in words if word in codes))
    return aliases
