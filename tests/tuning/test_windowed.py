"""Optuna's TPE, on a window of the trials."""

import numpy as np

from sweepwright.tuning.space import Range
from sweepwright.tuning.windowed import WindowedStudy


def test_bayesian_search_closes_in_on_an_optimum():
    def best(learns, seed):
        sampler, losses = WindowedStudy({"x": Range(-5, 5), "y": Range(-5, 5)}, learns), []
        for trial in range(40):
            point = sampler.ask(1000 * seed + trial)
            losses.append((point["x"] - 1) ** 2 + point["y"] ** 2)
            sampler.tell(point, losses[-1])
        return min(losses)

    assert (
        np.mean([best(True, seed) for seed in range(4)])
        < np.mean([best(False, seed) for seed in range(4)]) / 2
    )
