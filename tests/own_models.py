"""Estimators and metrics as a user would write them, and some that misbehave."""

import os
import time

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Shrunk(RegressorMixin, BaseEstimator):
    def __init__(self, shrink=1.0, nap=0.0, trouble=None):
        self.shrink, self.nap, self.trouble = shrink, nap, trouble

    def fit(self, X, y):
        print("a stray print must not disturb the worker")
        time.sleep(3600 if self.trouble == "hang" else self.nap)
        if self.trouble == "raise":
            raise RuntimeError("no luck")
        if self.trouble == "crash":
            os._exit(3)
        if self.trouble == "hoard":
            self.hoard_ = np.ones(2**28)
            time.sleep(3600)
        self.mean_ = y.mean()
        self.weights_ = np.linalg.solve(
            X.T @ X + self.shrink * np.eye(X.shape[1]), X.T @ (y - self.mean_)
        )
        return self

    def predict(self, X):
        return X @ self.weights_ + self.mean_


def precision_at_ten(y_true, y_score):
    return float(np.mean(y_true[np.argsort(-y_score)[:10]]))


precision_at_ten.__name__ = "p@10"
