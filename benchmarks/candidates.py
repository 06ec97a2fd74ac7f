"""The candidates that `portfolio.py` chooses from."""

import numpy as np

from sweepwright.core.trial import Candidate
from sweepwright.tasks.tabular.starts import read_portfolio

TARGET_TRANSFORMS = {"target_transform": ["none", "none", "sqrt", "log"]}
NETWORKS = {
    "optimizer": ["soap"],
    "learning_rate": [0.006, 0.01, 0.015, 0.02],
    "dropout": [0.0, 0.05, 0.1, 0.15, 0.25],
    "epochs": [15, 30, 30, 60, 120],
    "width": [64, 96, 128],
    "layers": [2, 2, 3],
    "weight_decay": [0.05, 0.2, 0.5],
    "activation": ["relu", "silu", "silu"],
    "input_gates": [True, True, False],
    "wave_frequency": [0.0, 0.0, 0.5, 1.0, 2.0, 4.0, 8.0],
    "input_noise": [0.0, 0.0, 0.0, 0.03, 0.1],
}
NETWORK_STEPS = {"scaling": ["robust", "log", "log"], "engineered": ["none", "crosses"]}
BOOSTERS = {
    "num_leaves": [3, 6, 16, 31, 127],
    "learning_rate": [0.05, 0.1, 0.15],
    "min_child_samples": [1, 3, "auto"],
    "colsample_bytree": [0.2, 0.4, 0.7, 1.0],
    "subsample": [0.6, 0.85, 1.0],
    "reg_lambda": [0.1, 3.0, 20.0],
    "extra_trees": [False, True],
    "max_bin": [16, 63, 255],
}
TREE_STEPS = {"engineered": ["none", "all"], "expansion": ["none", "none", "rotation"]}


def candidate_pool():
    """Today's portfolio, and seeded draws of its challengers."""
    generator = np.random.default_rng(0)

    def draw(algorithm, count, params, steps):
        def pick(table):
            return {name: values[generator.integers(len(values))] for name, values in table.items()}

        return [Candidate(algorithm, pick(params), pick(steps)) for _ in range(count)]

    candidates = [
        *read_portfolio(),
        *draw("neural_net", 18, NETWORKS, NETWORK_STEPS | TARGET_TRANSFORMS),
        *draw("lightgbm", 3, BOOSTERS, TREE_STEPS | TARGET_TRANSFORMS),
    ]
    return list({candidate.key: candidate for candidate in candidates}.values())
