"""The naive forecasts that a model has to beat."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.metrics.scorer import Scorer
from sweepwright.tasks.forecasting.back_tests import BackTest
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.methods.naive import Naive
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.seasons import Seasons


def best_naive(
    panel: Panel, seasons: Seasons, horizon: int, tests: list[BackTest], scorer: Scorer
) -> tuple[str, Array]:
    """The name of the one that scores best on the back-tests, and its predictions there."""
    rivals = {"repeating the last value": Naive()}
    for size in seasons.cycles:
        name = "season" if size == seasons.main else f"{size} steps"
        rivals[f"repeating the last {name}"] = Naive(size)
    if seasons.main > 1:
        rivals["the mean of the last 4 seasons"] = Naive(seasons.main, 4)
    longest = max([12, *seasons.cycles])
    for steps in (4, longest):
        rivals[f"the mean of the last {steps} steps"] = Naive(1, steps)
    rivals[f"the median of the last {longest} steps"] = Naive(1, longest, is_median=True)
    rivals["the mean of all history"] = Naive(1, panel.values.shape[1])
    tables: dict[str, list[Array]] = {name: [] for name in rivals}
    for test in tests:
        past = panel.before(test.hidden, horizon)
        history = History(past.values, past.ends, past.calendar, seasons, horizon)
        for name, method in rivals.items():
            tables[name].append(method.forecast(history).level[test.series, test.steps - 1])
    predictions = {name: np.concatenate(parts)[:, None] for name, parts in tables.items()}
    return min(predictions.items(), key=lambda item: scorer.metric.as_loss(scorer.score(item[1])))
