"""Operations on a table of series by time, in which NaN is a missing value."""

from collections.abc import Iterator

import numpy as np

from sweepwright.core.arrays import Array


def starts_of(values: Array) -> Array:
    """Each series' first column that has a value, or the table's length if none has."""
    is_present = ~np.isnan(values)
    return np.where(is_present.any(axis=1), is_present.argmax(axis=1), values.shape[1])


def mean_of(values: Array, axis: int = 1, otherwise: float = np.nan) -> Array:
    """The mean of the values that are present, and `otherwise` where none is."""
    is_present = ~np.isnan(values)
    counts = is_present.sum(axis=axis)
    sums = np.where(is_present, values, 0).sum(axis=axis)
    return np.where(counts > 0, sums / np.maximum(counts, 1), otherwise)


def median_of(values: Array) -> Array:
    """The lower median along the second axis of the values that are present, or NaN."""
    middle = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True) - 1, 0) // 2
    return np.take_along_axis(np.sort(values, axis=1), middle, axis=1)[:, 0]


def interpolated(values: Array) -> Array:
    """The values with missing ones on a straight line, and the last one carried on."""
    columns, starts = np.arange(values.shape[1]), starts_of(values)
    is_missing = np.isnan(values)
    rows = np.flatnonzero(is_missing.sum(axis=1) > starts)
    if not len(rows):
        return values
    part, is_missing = values[rows], is_missing[rows]
    before = np.maximum.accumulate(np.where(is_missing, 0, columns), axis=1)
    after = np.where(is_missing, len(columns), columns)
    after = np.minimum.accumulate(after[:, ::-1], axis=1)[:, ::-1]
    after = np.where(after == len(columns), before, after)
    left, right = np.take_along_axis(part, before, 1), np.take_along_axis(part, after, 1)
    filled = values.copy()
    filled[rows] = left + (right - left) * (columns - before) / np.maximum(after - before, 1)
    return filled


def lagged(values: Array, steps: int) -> Array:
    """In each column, the value of so many steps before."""
    earlier = np.full_like(values, np.nan)
    if steps < values.shape[1]:
        earlier[:, steps:] = values[:, : values.shape[1] - steps]
    return earlier


def trailing_means(values: Array, size: int) -> Array:
    """In each column, the mean of the values that are present among the last `size`."""
    is_present = ~np.isnan(values)
    sums = np.where(is_present, values, 0).cumsum(axis=1, dtype=float)
    counts = is_present.cumsum(axis=1, dtype=np.int32)
    sums[:, size:] -= sums[:, :-size]
    counts[:, size:] -= counts[:, :-size]
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)


def by_cycle(values: Array, size: int, fill: float = np.nan) -> Array:
    """By series, cycle and phase. The last cycle is whole, so the next step has phase 0."""
    padding = [(0, 0), (-values.shape[1] % size, 0), *[(0, 0)] * (values.ndim - 2)]
    padded = np.pad(values, padding, constant_values=fill)
    return padded.reshape(len(values), -1, size, *values.shape[2:])


def rolled(by_phase: Array, shifts: Array) -> Array:
    """Moves each series' last axis round by its own shift."""
    size = by_phase.shape[-1]
    indices = (np.arange(size) - shifts[:, None]) % size
    return np.take_along_axis(by_phase, indices if by_phase.ndim == 2 else indices[:, None], -1)


def blocks(count: int, cells_each: int, most_cells: int = 500_000) -> Iterator[slice]:
    """Runs of series that are few enough to be worked on at once."""
    size = max(1, most_cells // max(cells_each, 1))
    return (slice(start, start + size) for start in range(0, count, size))


class Windows:
    """Gives the value, or the mean over a window, at any series and column.

    Only a series' first values may be missing. Before them, the answer is NaN.
    """

    def __init__(self, values: Array) -> None:
        self.starts, self._width = starts_of(values), values.shape[1] + 1
        sums = np.zeros((len(values), self._width))
        np.cumsum(np.where(np.isnan(values), 0, values), axis=1, out=sums[:, 1:])
        self._sums = sums.ravel()

    def mean(self, series: Array, last: Array, size: int = 1) -> Array:
        """Over the `size` columns up to `last`, or those of them that the series has."""
        starts, offsets = self.starts[series], series * self._width
        end = np.clip(last + 1, starts, self._width - 1)
        start = np.maximum(end - size, starts)
        total = self._sums[offsets + end] - self._sums[offsets + start]
        return np.divide(total, end - start, out=np.full(total.shape, np.nan), where=end > start)
