"""Free text as counts of words and word pairs.

ONNX has no portable tokenizer, so text is split at spaces on both sides, and each piece is looked
up among the spellings that training saw.
"""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.cells import as_text

NOTHING, UNKNOWN = 0, 1


@storable("column.text")
class TextColumn:
    """An input column of free text, which it encodes as counts of terms.

    Terms: 0 is padding, 1 an unknown word, then the words, then the pairs.
    """

    kind: ClassVar[str] = "text"
    name: str
    spellings: str
    spelling_terms: Array
    words: int
    pair_keys: Array

    @property
    def terms(self) -> int:
        """The number of terms, which is the width of `encode`'s matrix."""
        return self.words + len(self.pair_keys)

    @cached_property
    def lookup(self) -> dict[str, int]:
        """The term of each known spelling."""
        pairs = zip(self.spellings.split(" "), self.spelling_terms.tolist(), strict=True)
        return dict(pairs)

    def encode(self, cells: Any) -> Any:
        """A sparse matrix that counts each term in each row."""
        from scipy import sparse

        lookup = self.lookup
        rows = [
            [lookup.get(piece, UNKNOWN) for piece in pieces_of(as_text(cell))] for cell in cells
        ]
        terms = np.array([term for row in rows for term in row], dtype=np.int64)
        owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
        keys = terms[:-1] * self.words + terms[1:]
        indices = np.searchsorted(self.pair_keys, keys).clip(max=len(self.pair_keys) - 1)
        paired = (self.pair_keys[indices] == keys) & (owners[:-1] == owners[1:])
        cells = (np.r_[owners, owners[1:][paired]], np.r_[terms, self.words + indices[paired]])
        return sparse.csr_array((np.ones(len(cells[0])), cells), shape=(len(rows), self.terms))

    def to_onnx(self, x: Tensor) -> Tensor:
        """Each row's terms, padded with zeros."""
        # A piece for the split to find, since a batch of empty texts would have no shape.
        padded = x.op("StringConcat", np.array([" \x01 \x01"], dtype=object)).op("Reshape", [-1])
        pieces = x.graph.op_with_outputs("StringSplit", 2, padded)[0]
        known = self.lookup | {"\x01": NOTHING}
        terms = pieces.lookup(list(known), list(known.values()), UNKNOWN)
        first, second = terms.op("Slice", [0], [-1], [1]), terms.op("Slice", [1], [2**31], [1])
        pair_terms = list(range(self.words, self.terms))
        pairs = (first * self.words + second).lookup(self.pair_keys.tolist(), pair_terms, NOTHING)
        return x.graph.side_by_side([terms, pairs])


def pieces_of(text: str) -> list[str]:
    """The text split at spaces, without empty pieces."""
    return [piece for piece in text.split(" ") if piece]
