"""Made-up tables of any size, which no default was tuned on."""

import sys

import numpy as np
import pandas as pd

COMMAND = [sys.executable, "-m", "sweepwright"]


def table(rows, columns=30, classes=2, seed=0):
    """A sixth of the columns are categories. The target `y` is a number when `classes` is 0."""
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(rows, columns - 1)).astype(np.float32)
    frame = pd.DataFrame(x.astype(float).round(4)).add_prefix("x")
    for name in frame.columns[5::6]:
        levels = np.array([f"level {number}" for number in range(13)])
        frame[name] = levels[(frame[name] * 2 + 6).clip(0, 12).astype(int)]
    frame = frame.copy()  # joins the columns that were replaced one by one
    signal = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + np.abs(x[:, 3]) + x[:, 4:16].sum(axis=1) / 4
    signal += generator.normal(0, 0.5, rows)
    if not classes:
        return frame.assign(y=signal.round(4))
    return frame.assign(
        y=pd.qcut(signal, classes, [f"class {c:03}" for c in range(classes)]).astype(str)
    )


def blobs(rows, groups=5, seed=0):
    """Well-separated groups on very unequal scales. Returns the table and the true groups."""
    generator = np.random.default_rng(seed)
    truth = generator.integers(groups, size=rows)
    points = generator.normal(0, 6, (groups, 6))[truth] + generator.normal(size=(rows, 6))
    return pd.DataFrame(points * np.logspace(-3, 5, 6)).add_prefix("x"), truth


def series(count, length=200, seed=0):
    generator = np.random.default_rng(seed)
    steps = np.arange(length)
    level, phase, slope = generator.lognormal(5, 1, (count, 1)), *generator.random((2, count, 1))
    values = (
        level * (1 + slope * steps / 200) * (1 + 0.2 * np.sin(2 * np.pi * (steps / 12 + phase)))
    )
    values *= generator.lognormal(0, 0.05, (count, length))
    months = pd.period_range("2005-01", periods=length, freq="M").astype(str)
    return pd.DataFrame(
        {
            "store": np.repeat([f"s{n}" for n in range(count)], length),
            "month": np.tile(months, count),
            "y": values.ravel().round(2),
        }
    )


def weekly_sales(count, length=156, seed=0):
    """Counts with a peak at Christmas, for each store and item."""
    generator = np.random.default_rng(seed)
    weeks = pd.date_range("2022-01-03", periods=length, freq="W-MON")
    peak = 1 + generator.random((count, 1)) * (weeks.month == 12)
    drift = np.exp(generator.normal(0, 0.02, (count, length)).cumsum(axis=1))
    deals = generator.random((count, length)) < 0.1
    means = generator.lognormal(2, 1.2, (count, 1)) * peak * drift * (1 + 0.6 * deals)
    stores, items = np.divmod(np.repeat(np.arange(count), length), 300)
    columns = {"store": stores, "item": items, "week": np.tile(weeks.strftime("%Y-%m-%d"), count)}
    return pd.DataFrame(
        columns | {"deal": deals.ravel() * 1, "y": generator.poisson(means).ravel()}
    )


FORECAST = ["--set", "forecast={time: month, horizon: 12, series: store}", "--target", "y"]
