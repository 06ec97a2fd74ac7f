"""An estimator whose fit takes a known time, so that all other time is overhead."""

import time

import numpy as np


class Sleeper:
    def __init__(self, seconds=0.1, guess=0.0):
        self.seconds, self.guess = seconds, guess

    def fit(self, x, y):
        time.sleep(self.seconds)
        return self

    def predict(self, x):
        return np.full(len(x), self.guess)


def pipeline(seconds, **search):
    """Every trial runs both its folds."""
    space = {"class": "sleeper.Sleeper", "seconds": seconds, "guess": {"low": -1.0, "high": 1.0}}
    return {
        "algorithms": {"sleeper": space},
        "validation": {"folds": 2},
        "search": {"prune": False} | search,
    }
