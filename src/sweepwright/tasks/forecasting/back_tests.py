"""Plans the back-tests that a forecast is validated by."""

from dataclasses import dataclass

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.tasks.forecasting.tables import starts_of


@dataclass(frozen=True)
class BackTest:
    """One forecast from an origin in the past.

    Attributes
    ----------
    hidden : how many of each series' last steps lie after the origin.
    series, steps : for each scored point, its series and its steps ahead, from 1.
    """

    hidden: int
    series: Array
    steps: Array


@dataclass(frozen=True)
class Points:
    """The back-tests' points, end to end: each one's series, steps ahead, fold and true value."""

    tests: list[BackTest]
    series: Array
    steps: Array
    folds: Array
    truth: Array

    @classmethod
    def of(cls, tests: list[BackTest], values: Array) -> Points:
        """For back-tests on a panel's values."""
        series = np.concatenate([test.series for test in tests])
        steps = np.concatenate([test.steps for test in tests])
        folds = np.repeat(np.arange(len(tests)), [len(test.steps) for test in tests])
        origins = values.shape[1] - 1 - np.array([test.hidden for test in tests])
        return cls(tests, series, steps, folds, values[series, origins[folds] + steps])


def plan_back_tests(values: Array, horizon: int, season: int, folds: int | None) -> list[BackTest]:
    """Back-tests from rolling origins, the latest first.

    Parameters
    ----------
    values : a panel's values, by series and time.
    folds : how many back-tests the user wants. A short history gives fewer.
    """
    count, length = values.shape
    wanted = folds or _default_folds(count, horizon)
    # The shorter series must keep enough history, or the back-tests would be unlike the forecast.
    usual_length = int(np.quantile(length - starts_of(values), 0.25))
    candidates = [
        _back_test(values, hidden, horizon)
        for hidden in _hidden_steps(usual_length, horizon, season, wanted)
    ]
    tests = [test for test in candidates if len(test.series)]
    if not tests:
        raise InputError(
            f"The longest series has {length} steps, "
            f"too few to back-test a horizon of {horizon}. "
            "Lower forecast.horizon, or add history."
        )
    return tests


def _default_folds(series_count: int, horizon: int) -> int:
    """Few series give few errors to score, so they get more back-tests."""
    if series_count < 5 and horizon < 100:
        return 8
    return 5 if series_count < 100 else 2


def _hidden_steps(length: int, horizon: int, season: int, wanted: int) -> range:
    """How many steps each back-test hides. They overlap only if the history is short."""
    least_history = max(3 * season // 2, length // 2)
    room = length - horizon - least_history
    if room >= (wanted - 1) * horizon:
        stride = horizon
    else:
        stride = max(1, room // (wanted - 1), horizon // 3)
    reach = max(min(room, (wanted - 1) * stride), stride if room > 0 else 0)
    return range(horizon, horizon + reach + 1, stride)


def _back_test(values: Array, hidden: int, horizon: int) -> BackTest:
    start = max(values.shape[1] - hidden, 0)
    has_history = (~np.isnan(values[:, :start])).sum(axis=1) >= 2
    is_observed = ~np.isnan(values[:, start : start + horizon])
    series, offsets = np.nonzero(is_observed & has_history[:, None])
    return BackTest(hidden, series, offsets + 1)
