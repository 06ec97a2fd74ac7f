"""A training loop in NumPy. It imports nothing of Sweepwright's."""

from pathlib import Path

import numpy as np

HOUSES = Path(__file__).parents[1] / "data" / "houses.csv"
table = np.genfromtxt(HOUSES, delimiter=",", skip_header=1, usecols=(0, 1, 2, 4))
table = np.nan_to_num((table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0))
train, valid = np.split(table, [len(table) * 3 // 4])


def fit(learning_rate, width, optimizer, epochs, momentum=0.0, seed=0, trial_dir=None):
    """Fits one hidden layer to the prices, and yields its validation loss after each epoch."""
    random = np.random.default_rng(seed)
    weights = [random.normal(0, 0.5, (3, width)), random.normal(0, width**-0.5, width)]
    velocities = [0.0, 0.0]
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(train), len(train) // 32):
            x, y = batch[:, :3], batch[:, 3]
            hidden = np.tanh(x @ weights[0])
            error = (hidden @ weights[1] - y) / len(y)
            slopes = [x.T @ (np.outer(error, weights[1]) * (1 - hidden**2)), hidden.T @ error]
            for layer, slope in enumerate(slopes):
                velocities[layer] = momentum * velocities[layer] + slope
                step = np.sign(slope) if optimizer == "sign" else velocities[layer]
                weights[layer] -= learning_rate * step
        predicted = np.tanh(valid[:, :3] @ weights[0]) @ weights[1]
        yield {"val_loss": np.mean((predicted - valid[:, 3]) ** 2)}
    if trial_dir:
        np.savez(trial_dir / "weights.npz", *weights)
