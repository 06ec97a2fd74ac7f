"""Finds the cycles that series repeat, and each series' profile over them.

A few cycles give a noisy profile. So it is shrunk, band by band of its harmonics, towards the
profile that all series share, and that one towards none.
"""

from dataclasses import dataclass

import numpy as np

from sweepwright.core.arrays import Array, thinned
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.calendar import Calendar
from sweepwright.tasks.forecasting.tables import (
    by_cycle,
    lagged,
    mean_of,
    rolled,
    starts_of,
    trailing_means,
)

LONGEST_SEARCHED = 400
MOST_CYCLES = 60
SAMPLED_SERIES = 1000
# Of a series' factor on the shared profile, around 1.
LOADING_VARIANCE = 0.25


@storable("forecasting.seasons")
class Seasons:
    """`main` is the clearest cycle in steps, or 1 for none. `cycles` are all that may matter."""

    main: int
    cycles: list[int]

    def within(self, length: int) -> list[int]:
        """The cycles that so many steps can show, the shortest first."""
        return [size for size in self.cycles if length >= size + max(4, size // 4)]


def find_seasons(values: Array, ends: Array, calendar: Calendar, stated: list[int]) -> Seasons:
    """The `stated` seasons or those that the series show, beside the calendar's own."""
    if stated == [1]:
        return Seasons(1, [])
    usual = Seasons(1, calendar.seasons()).within(values.shape[1])
    natural = usual if calendar.is_dated else []
    if stated:
        return Seasons(stated[0], sorted({*stated, *natural} - {1}))
    values, ends = thinned(values, SAMPLED_SERIES), thinned(ends, SAMPLED_SERIES)
    values = values / (mean_of(np.abs(values), otherwise=1)[:, None] + 1e-300)
    candidates = sorted({*usual, *_echoes(values, natural)})
    strengths = {size: _strength(values, ends, size) for size in candidates}
    # A multiple of a season explains at least as much, so the shortest that comes near it wins.
    least = max(0.6 * max(strengths.values(), default=0), 1e-3)
    clear = [size for size in candidates if strengths[size] >= least]
    return Seasons(clear[0] if clear else 1, sorted({*natural, *clear[:1]}))


def seasonal_part(
    values: Array, ends: Array, cycles: list[int], reach: int, half_life: float, is_ratio: bool
) -> Array:
    """What the cycles add to, or multiply, each column and `reach` further ones.

    A cycle counts half as much as the one `half_life` cycles later.
    """
    length = values.shape[1]
    part = np.full((len(values), length + reach), float(is_ratio))
    # A few sales among zeros look like a pattern of their own, more often than their noise says.
    trust = (1 - mean_of(np.where(np.isnan(values), np.nan, values == 0), otherwise=0))[
        :, None
    ] ** 3
    for size in cycles:
        rest = values / part[:, :length] if is_ratio else values - part[:, :length]
        deviations, weights = _deviations(rest, size, is_ratio)
        weights *= 0.5 ** (np.arange(weights.shape[1])[::-1, None] / half_life)
        phases = np.arange(-length, reach) % size
        profile = _profiles(deviations, weights, ends, trust)[:, phases]
        part = part * np.maximum(1 + profile, 0.05) if is_ratio else part + profile
    return part


def _deviations(values: Array, size: int, is_ratio: bool) -> tuple[Array, Array]:
    """From the mean over a cycle around each step, with their weights, by cycle and phase."""
    values = values[:, -MOST_CYCLES * size :]
    length, means = values.shape[1], trailing_means(values, size)
    first = np.minimum(starts_of(values) + size - 1, length - 1)[:, None]
    rise = means[:, -1:] - np.take_along_axis(means, first, 1)
    slope = np.nan_to_num(rise / np.maximum(length - 1 - first, size / 2))
    columns = np.arange(length)
    window_ends = np.clip(columns + size // 2, first, length - 1)
    trend = np.take_along_axis(means, window_ends, 1)
    trend += slope * (columns - window_ends + (size - 1) / 2)
    deviations = np.where(first < length - 1, values - trend, np.nan)
    weights = np.ones_like(deviations)
    if is_ratio:
        weights = np.maximum(trend / (mean_of(trend)[:, None] + 1e-300), 0)
        deviations /= np.where(weights > 0.05, trend, np.nan)
    is_present = ~np.isnan(deviations)
    deviations, weights = np.where(is_present, deviations, 0), np.where(is_present, weights, 0)
    return by_cycle(deviations, size, 0), by_cycle(weights, size, 0)


@dataclass(frozen=True)
class _Spectrum:
    """Each series' mean cycle as `harmonics`, and the `noise` that is expected in their squares.

    `repeats` is how many further cycles that noise was measured on.
    """

    harmonics: Array
    noise: Array
    repeats: Array

    @classmethod
    def of(cls, deviations: Array, weights: Array) -> _Spectrum:
        totals = weights.sum(axis=1) + 1e-300
        mean = (deviations * weights).sum(axis=1) / totals
        residuals = (deviations - mean[:, None]) * np.sqrt(weights)
        power = _by_band((np.abs(np.fft.rfft(residuals)) ** 2).sum(axis=1))
        effective = (weights**2).sum(axis=1) / totals
        freedom = (totals - effective).sum(axis=1, keepdims=True)
        repeats = np.maximum((weights > 0).sum(axis=1) - 1, 0).mean(axis=1, keepdims=True)
        noise = power / np.maximum(freedom, 1e-9) * (effective / totals).sum(axis=1, keepdims=True)
        return cls(np.fft.rfft(mean), np.where(repeats >= 0.2, noise + 1e-20, np.inf), repeats)

    def shrunk(self, harmonics: Array) -> Array:
        """Keeps of each band the share that is more than noise."""
        ratios = np.log(_by_band(np.abs(harmonics) ** 2) / self.noise + 0.05)
        is_measured = np.isfinite(self.noise[:, 0])
        if is_measured.sum() >= 10:
            # Series differ in that ratio by chance too, and that much of it is not believed.
            freedom = 2 * np.repeat(*[_band_widths(harmonics.shape[1])] * 2)
            by_chance = 2.4 / np.r_[1, freedom] * (1 + 1 / self.repeats[is_measured].mean())
            middle, spread = np.median(ratios[is_measured], 0), ratios[is_measured].var(axis=0)
            believed = (1 - by_chance / (spread + 1e-9)).clip(0)
            ratios[is_measured] = middle + believed * (ratios[is_measured] - middle)
        return harmonics * (1 - np.exp(-ratios.clip(0)))

    def chance(self) -> Array:
        """For each series, the probability of so strong a band if it had no cycle."""
        from scipy.special import fdtrc

        edges = _band_edges(self.harmonics.shape[1])
        freedom = 2 * _band_widths(self.harmonics.shape[1])
        ratios = (_by_band(np.abs(self.harmonics) ** 2) / self.noise)[:, edges]
        by_band = fdtrc(freedom, freedom * np.maximum(self.repeats, 1e-3), ratios)
        return by_band.min(axis=1) * len(edges)


def _band_edges(harmonics: int) -> Array:
    edges = 2 ** np.arange(1, 16) - 1
    return edges[(edges == 1) | (1.3 * edges < harmonics)]


def _band_widths(harmonics: int) -> Array:
    return np.diff(_band_edges(harmonics), append=harmonics)


def _by_band(power: Array) -> Array:
    """Each harmonic's power becomes the mean of its band."""
    edges = _band_edges(power.shape[1])
    widths = _band_widths(power.shape[1])
    means = np.add.reduceat(power, edges, axis=1) / widths
    widths[0] += 1
    return np.repeat(means, widths, axis=1)


def _spectra(deviations: Array, weights: Array, ends: Array) -> tuple[_Spectrum, _Spectrum]:
    """Each series' own, and that of their mean, in the calendar's phases."""
    deviations, weights = rolled(deviations, ends + 1), rolled(weights, ends + 1)
    variances = (weights * deviations**2).sum(axis=(1, 2)) / (weights.sum(axis=(1, 2)) + 1e-300)
    votes = weights / np.sqrt(variances + variances.mean() + 1e-300)[:, None, None]
    totals = votes.sum(axis=0, keepdims=True)
    mean = (deviations * votes).sum(axis=0, keepdims=True) / (totals + 1e-300)
    return _Spectrum.of(deviations, weights), _Spectrum.of(mean, totals / (totals.max() + 1e-300))


def _profiles(deviations: Array, weights: Array, ends: Array, trust: Array | float = 1) -> Array:
    own, pooled = _spectra(deviations, weights, ends)
    shared = pooled.shrunk(pooled.harmonics) * (len(ends) > 1)
    shared[:, 0] = 0
    agreement = ((own.harmonics * shared.conj()).real / own.noise).sum(axis=1)
    evidence = (np.abs(shared) ** 2 / own.noise).sum(axis=1)
    loadings = (2 * agreement + 1 / LOADING_VARIANCE) / (2 * evidence + 1 / LOADING_VARIANCE)
    expected = loadings.clip(-3, 5)[:, None] * shared
    harmonics = expected + trust * own.shrunk(own.harmonics - expected)
    harmonics[:, 0] = own.harmonics[:, 0]  # the mean, which is not zero if a phase is rare
    return rolled(np.fft.irfft(harmonics, deviations.shape[2]), -ends - 1)


def _strength(values: Array, ends: Array, size: int) -> float:
    """The share of the series' variance that the cycle explains, or 0 if that may be chance."""
    deviations, weights = _deviations(values, size, False)
    own, pooled = _spectra(deviations, weights, ends)
    if pooled.chance()[0] > 1e-3 and (own.chance() < 1e-3).mean() < 0.1:
        return 0.0
    variances = mean_of((values - mean_of(values)[:, None]) ** 2, otherwise=0) + 1e-12
    return float((_profiles(deviations, weights, ends).var(axis=1) / variances).clip(0, 1).mean())


def _echoes(values: Array, natural: list[int]) -> list[int]:
    """The first lag at which the series clearly repeat, unless the calendar has that cycle."""
    values = values[:, -8 * LONGEST_SEARCHED :]
    longest = min(LONGEST_SEARCHED, values.shape[1] // 4)
    if longest < 3:
        return []
    correlations = []
    # Steps show a sharp cycle, and the values less their trend a smooth one.
    for part in (values - lagged(values, 1), values - trailing_means(values, longest)):
        centred = np.nan_to_num(part - mean_of(part)[:, None])
        sums = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * values.shape[1])) ** 2)
        correlations.append((sums[:, : longest + 2] / (sums[:, :1] + 1e-300)).mean(axis=0))
    for by_lag in correlations:
        lags = np.arange(2, longest + 1)
        heights = by_lag[lags] - np.minimum.accumulate(by_lag)[lags].clip(0)
        if heights.max() > 0.3:
            first = lags[heights > 0.8 * heights.max()][0]
            size = int(first + by_lag[first : first + first // 2 + 1].argmax())
            is_known = any(abs(size / cycle - round(size / cycle)) < 0.1 for cycle in natural)
            return [] if is_known else [size]
    return []
