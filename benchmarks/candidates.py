"""The candidates that `portfolio.py` chooses from."""

import numpy as np

from sweepwright.core.trial import Candidate
from sweepwright.tasks.tabular.starts import read_portfolio

TARGET_TRANSFORMS = {"target_transform": ["none", "none", "sqrt", "log"]}
NETWORKS = {
    "learning_rate": [0.006, 0.01, 0.015, 0.02],
    "dropout": [0.0, 0.05, 0.05, 0.1, 0.25],
    "epochs": [30, 60, 150, 150, 300],
    "width": [64, 64, 128, 128, 192],
    "layers": [1, 2, 3, 3, 3],
    "weight_decay": [0.03, 0.1, 0.3],
    "activation": ["relu", "silu", "silu"],
    "input_gates": [True, True, False],
    "wave_frequency": [0.0, 0.5, 1.0, 1.0, 2.0, 4.0, 8.0],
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
FORESTS = {
    "n_estimators": [40],
    "max_features": [0.2, 0.5, 0.9],
    "min_samples_leaf": ["auto", "auto", 3],
}
TREE_STEPS = {"engineered": ["none", "all"], "expansion": ["none", "none", "rotation"]}
DEEP = {"dropout": 0.05, "epochs": 150, "layers": 3, "learning_rate": 0.01, "weight_decay": 0.1}
CHOSEN = [
    Candidate("neural_net", DEEP | {"wave_frequency": 1.0}),
    Candidate("neural_net", {"wave_frequency": 6.0}),
    Candidate("neural_net", {"input_noise": 0.2}),
    Candidate("neural_net", {"dropout": 0.0, "layers": 1, "width": 64}, {"expansion": "rotation"}),
    Candidate("linear", {"alpha": 3.0}, {"scaling": "robust", "engineered": "all"}),
    Candidate("lightgbm", {"num_leaves": 2, "learning_rate": 0.15, "subsample": 0.5}),
    Candidate(
        "extra_trees",
        {"n_estimators": 40, "max_features": 0.9},
        {"expansion": "rotation", "scaling": "log"},
    ),
]


def candidate_pool():
    """Today's portfolio, a few candidates chosen by hand, and seeded draws from each family."""
    generator = np.random.default_rng(0)

    def draw(algorithm, count, params, steps):
        def pick(table):
            return {name: values[generator.integers(len(values))] for name, values in table.items()}

        return [Candidate(algorithm, pick(params), pick(steps)) for _ in range(count)]

    candidates = [
        *read_portfolio(),
        *CHOSEN,
        *draw("neural_net", 18, NETWORKS, NETWORK_STEPS | TARGET_TRANSFORMS),
        *draw("lightgbm", 10, BOOSTERS, TREE_STEPS | TARGET_TRANSFORMS),
        *draw("extra_trees", 4, FORESTS, TREE_STEPS),
    ]
    return list({candidate.key: candidate for candidate in candidates}.values())
