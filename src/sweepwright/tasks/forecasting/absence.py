"""What it means that a series has no row for a time: it was closed, sold nothing, or is unknown."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.tasks.forecasting.tables import by_cycle, mean_of, rolled, starts_of

WEEKS_SEEN, LATEST_WEEKS = 26, 3
# A slow seller has some quiet weekdays by chance.
LEAST_CHANCE = 1e-5
SMALL_COUNT = 3


def closed_phases(values: Array, ends: Array, week: int) -> Array:
    """By series and position in a `week` of steps: whether it hardly ever has a value but zero."""
    recent = values[:, -WEEKS_SEEN * week :]
    has_started = np.arange(-recent.shape[1], 0) >= (starts_of(values) - values.shape[1])[:, None]
    is_open = by_cycle(np.nan_to_num(recent) != 0, week, False)
    weeks = rolled(by_cycle(has_started, week, False).sum(axis=1), ends + 1)
    opened = rolled(is_open.sum(axis=1), ends + 1)
    lately = rolled(is_open[:, -LATEST_WEEKS:].sum(axis=1), ends + 1)
    is_quiet = (opened <= weeks // 12) & (lately == 0)
    in_all = opened.sum(axis=0, keepdims=True), weeks.sum(axis=0, keepdims=True)
    is_rare_in_all = in_all[0] <= 0.1 * in_all[0].max()
    is_common = _is_no_chance(*in_all, is_rare_in_all) & is_rare_in_all & (weeks.max(axis=0) >= 3)
    return is_quiet & (is_common | _is_no_chance(opened, weeks, is_quiet))


def _is_no_chance(opened: Array, weeks: Array, is_quiet: Array) -> Array:
    """Whether a phase is open too seldom for the rate of the others."""
    from scipy.special import bdtr

    rates = (opened * ~is_quiet).sum(axis=1) / ((weeks * ~is_quiet).sum(axis=1) + 2)
    overall = opened.sum(axis=1) / np.maximum(weeks.sum(axis=1), 1)
    # Where few phases are ever open, those look busy by chance, unless they nearly always are.
    rates = np.where(rates > 0.8, rates, overall)
    return bdtr(opened, weeks, rates[:, None]) < LEAST_CHANCE


def looks_like_sales(values: Array, is_absent: Array) -> bool:
    """Whether the table seems to list only the times at which there was something.

    It then has next to no zeros. Its series are small counts, or else vary and are often absent.
    """
    present = values[~np.isnan(values)]
    if (present == 0).mean() > 0.002 or (present < 0).mean() > 0.05:
        return False
    absences = is_absent.sum(axis=1)
    are_counts = (np.fmin.reduce(values, axis=1) <= SMALL_COUNT) & (not (present % 1).any())
    means = mean_of(values, otherwise=0)
    varies = mean_of(np.abs(values - means[:, None])) > 0.2 * means
    outages = (is_absent[:, 1:] & ~is_absent[:, :-1]).sum(axis=1)
    counts = (~np.isnan(values)).sum(axis=1)
    is_scattered = (absences > 0.25 * counts) & (outages > 0.1 * counts)
    return bool(np.average(are_counts | (varies & is_scattered), weights=absences) > 0.5)
