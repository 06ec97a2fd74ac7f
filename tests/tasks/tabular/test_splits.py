"""Folds that suit the data."""

import numpy as np

from sweepwright.tasks.tabular.splits import forward_splits


def test_forward_splits_never_train_on_the_future():
    times = np.random.default_rng(0).integers(0, 50, 300).astype(float)
    splits = forward_splits(times, 4)
    assert len(splits) == 4
    assert all(times[split.train(300)].max() < times[split.valid].min() for split in splits)
