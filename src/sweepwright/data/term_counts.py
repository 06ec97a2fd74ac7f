"""A text column's rows as counts of terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array


@dataclass(frozen=True)
class TermCounts:
    """Row `i` holds the text `index[i]`, so that a text that repeats is counted once.

    `counts` is a sparse matrix with a row for each text and a column for each term.
    """

    counts: Any
    index: Array

    @classmethod
    def of_rows(cls, counts: Any) -> TermCounts:
        """From what `by_row` gave."""
        return cls(counts, np.arange(counts.shape[0]))

    @classmethod
    def joined(cls, parts: tuple[TermCounts, ...]) -> TermCounts:
        """The parts' rows in order."""
        from scipy import sparse

        return cls.of_rows(sparse.vstack([part.by_row() for part in parts], format="csr"))

    def by_row(self) -> Any:
        """The sparse matrix with a row for each row."""
        return self.counts[self.index]

    def take(self, rows: Array | slice) -> TermCounts:
        """These rows alone."""
        return TermCounts(self.counts, self.index[rows])

    def trimmed(self) -> TermCounts:
        """The same rows, without the texts that none of them holds."""
        used, index = np.unique(self.index, return_inverse=True)
        return self if len(used) == self.counts.shape[0] else TermCounts(self.counts[used], index)

    def sums(self, table: Array) -> Array:
        """For each row, the sum of its terms' rows in `table`, in doubles."""
        terms, counts, index = self._narrow
        return (counts @ table[terms].astype(float))[index]

    @cached_property
    def _narrow(self) -> tuple[Array, Any, Array]:
        """Only the terms that occur, since converting a whole table would dwarf a few rows."""
        trimmed = self.trimmed()
        terms = np.flatnonzero(np.bincount(trimmed.counts.indices))
        return terms, trimmed.counts[:, terms].astype(float), trimmed.index
