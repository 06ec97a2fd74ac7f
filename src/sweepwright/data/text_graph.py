"""Counts a text column's terms inside an ONNX graph."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import NotConvertibleError, Tensor
from sweepwright.data.alphabet import SPACE
from sweepwright.data.text import NOTHING, UNKNOWN, TextColumn, code_points, ngram_keys_of

# A graph cannot join characters into a word again, so it knows a word by a hash of them.
PRIME = 2**40 - 87
PLACES = 251
_FACTORS = np.random.default_rng(0).integers(PRIME, size=PLACES)


class GraphTerms:
    """`TermCounts` inside a graph. Each text is read once, however many tables are summed."""

    def __init__(self, column: TextColumn, cells: Tensor) -> None:
        if column.embedder:
            raise NotConvertibleError("a sentence embedding")
        self._column, self._cells = column, cells
        self._tables: list[Array] = []
        self._sums: Tensor | None = None

    def sums(self, table: Array) -> Tensor:
        """For each row, the sum of its terms' rows in `table`, in doubles."""
        self._sums = self._sums or self._cells.graph.deferred(self._sum_all)
        start = 0
        for known in self._tables:
            if np.array_equal(known, table):
                break
            start += known.shape[1]
        else:
            self._tables.append(table)
        return self._sums.columns(range(start, start + table.shape[1]))

    def _sum_all(self) -> Tensor:
        graph, table = self._cells.graph, np.hstack(self._tables)

        def summed(text: Tensor) -> Tensor:
            # Counting first bounds the memory that a long text takes.
            terms, _, _, counts = graph.op_with_outputs("Unique", 4, self._terms(text))
            return counts.astype(float) @ graph.op("Gather", table, terms).astype(float)

        return self._cells.flat().each(summed, float, table.shape[1])

    def _terms(self, text: Tensor) -> Tensor:
        column, graph = self._column, text.graph
        codes = column.alphabet.to_onnx(text)
        known = dict(zip(_hashes(list(column.lookup)), column.lookup.values(), strict=True))
        words = _hashes_to_onnx(codes).lookup(list(known), list(known.values()), UNKNOWN)
        pair_terms = range(column.words, column.first_ngram)
        pairs = words[:-1] * column.words + words[1:]
        # The first gives an empty text something to sum.
        terms = [[NOTHING], words, pairs.lookup(column.pair_keys.tolist(), pair_terms, NOTHING)]
        if len(column.ngram_keys):
            keys = graph.op("Concat", *ngram_keys_of(codes), axis=0)
            ngram_terms = range(column.first_ngram, column.terms)
            terms.append(keys.lookup(column.ngram_keys.tolist(), ngram_terms, NOTHING))
        return graph.op("Concat", *terms, axis=0)


def _hashes(words: list[str]) -> list[int]:
    """Each word's hash: a sum over its characters, and the space after it, by their places."""
    codes = code_points(" ".join(["", *words, ""]))
    is_space = codes == SPACE
    spaces = np.flatnonzero(is_space)
    places = np.arange(len(codes)) - spaces[is_space.cumsum() - 1]
    totals = (codes * _FACTORS[places % PLACES] % PRIME).cumsum()
    return np.diff(totals[spaces]).tolist()


def _hashes_to_onnx(codes: Tensor) -> Tensor:
    graph, is_space = codes.graph, codes.op("Equal", SPACE)
    spaces = is_space.nonzero()
    starts = spaces.op("Gather", is_space.astype(np.int64).op("CumSum", 0) - 1)
    places = graph.op("Range", 0, codes.op("Size"), 1) - starts
    factors = graph.op("Gather", _FACTORS, places % PLACES)
    totals = (codes * factors % PRIME).op("CumSum", 0).op("Gather", spaces)
    return totals[1:] - totals[:-1]
