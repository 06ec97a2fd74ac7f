"""Quick ways through a long column of numbers as Arrow text."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sweepwright.core.arrays import Array
from sweepwright.data.cells import FEW


def plain_numbers(texts: pa.ChunkedArray, decimal: str) -> Array:
    """`parse_amount` of the cells that hold nothing but digits and `decimal`, and NaN elsewhere."""
    plain = rf"^-?[0-9]+([{decimal}][0-9]+)?$"
    parts = []
    for chunk in texts.chunks:
        with suppress(pa.ArrowInvalid):  # checking each cell first would double the time
            if decimal == "." or not pc.any(pc.match_substring(chunk, ".")).as_py():
                _cast(chunk[:FEW], decimal)  # a cast is slow to fail, so words are found early
                parts.append(_cast(chunk, decimal))
                continue
        is_plain = pc.match_substring_regex(chunk, plain)
        parts.append(_cast(pc.if_else(is_plain, chunk, None), decimal))
    return np.concatenate(parts) if parts else np.empty(0)


def _cast(texts: pa.Array, decimal: str) -> Array:
    pointed = texts if decimal == "." else pc.replace_substring(texts, ",", ".")
    return pointed.cast(pa.float64()).to_numpy(zero_copy_only=False)


def with_marks(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells that hold a point or a comma."""
    return texts.filter(pc.or_(pc.match_substring(texts, "."), pc.match_substring(texts, ",")))
