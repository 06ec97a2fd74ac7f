"""A suite folder, its train/test splits, and the error that every system is judged by."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}
SAMPLE_TEST_ROWS = 4000


@dataclass(frozen=True)
class Table:
    name: str
    path: Path
    target: str
    task: str
    later: bool

    @property
    def metric(self):
        return METRICS[self.task]

    def split(self, seed=0):
        """Returns x_train, x_test, y_train, y_test, with a third of the rows for the test.

        Of a `later` table, that is the last third.
        """
        frame = pd.read_csv(self.path)
        y = frame.pop(self.target)
        if self.later:
            return train_test_split(frame, y, test_size=1 / 3, shuffle=False)
        strata = None if self.task == "regression" else y
        return train_test_split(frame, y, test_size=1 / 3, random_state=seed, stratify=strata)

    def sample(self, rows, blurred):
        task = "multiclass" if blurred and self.task == "regression" else self.task
        name = f"{self.name}-{rows}{'-blurred' * blurred}"
        return Sample(name, self.path, self.target, task, False, rows, blurred)

    def error(self, truth, predicted):
        """`predicted` holds numbers, or probabilities with the classes in sorted order."""
        if self.task == "regression":
            return float(root_mean_squared_error(truth, predicted))
        if self.task == "binary":
            return 1 - float(roc_auc_score(truth, predicted[:, 1]))
        return float(log_loss(truth, predicted / predicted.sum(axis=1, keepdims=True)))


@dataclass(frozen=True)
class Sample(Table):
    """A few rows to train on, and many to test on.

    A `blurred` one is noisier: it keeps three columns in five, and cuts a numeric target in four.
    """

    rows: int
    blurred: bool

    def split(self, seed=0):
        frame = pd.read_csv(self.path).sample(frac=1, random_state=seed + self.rows)
        y = frame.pop(self.target)
        if self.blurred:
            frame = frame.sample(frac=0.6, axis=1, random_state=seed + self.rows)
            if self.task == "multiclass" and y.dtype.kind in "if" and y.nunique() > 10:
                y = pd.qcut(y, 4, labels=list("abcd")).astype(str)
        train, test = slice(self.rows), slice(self.rows, self.rows + SAMPLE_TEST_ROWS)
        return frame.iloc[train], frame.iloc[test], y.iloc[train], y.iloc[test]


def read_suite(folder, names=None):
    entries = json.loads((Path(folder) / "suite.json").read_text(encoding="utf-8"))
    tables = [
        Table(e["name"], Path(folder) / e["file"], e["target"], e["task"], e.get("later", False))
        for e in entries
    ]
    return [table for table in tables if not names or table.name in names]


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))
