"""Our metrics give scikit-learn's figures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from sweepwright.core.arrays import softmax
from sweepwright.metrics.builtin import METRICS, cost_metric
from sweepwright.metrics.scorer import Scorer


@given(st.integers(0, 10**6), st.sampled_from([2, 4]), st.booleans())
def test_metrics_agree_with_scikit_learn(seed, classes, weighted):
    generator = np.random.default_rng(seed)
    truth, shares = np.arange(60) % classes, softmax(generator.normal(size=(60, classes)).round())
    weight = generator.random(60) if weighted else None
    amounts, guesses = generator.lognormal(size=(2, 60))
    chosen, scores = shares.argmax(axis=1), shares[:, 1] if classes == 2 else shares
    for name, function, predicted, options in (
        ("roc_auc", metrics.roc_auc_score, scores, {"multi_class": "ovr"}),
        ("average_precision", metrics.average_precision_score, scores, {}),
        ("log_loss", metrics.log_loss, shares, {}),
        ("accuracy", metrics.accuracy_score, chosen, {}),
        ("balanced_accuracy", metrics.balanced_accuracy_score, chosen, {}),
        ("f1", metrics.f1_score, chosen, {"average": "binary" if classes == 2 else "macro"}),
    ):
        ours = Scorer(METRICS[name], truth, weight).score(shares, np.ones(classes))
        assert ours == pytest.approx(function(truth, predicted, sample_weight=weight, **options))
    for name, function in (
        ("rmse", metrics.root_mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("mape", metrics.mean_absolute_percentage_error),
        ("r2", metrics.r2_score),
    ):
        assert Scorer(METRICS[name], amounts, weight).score(guesses[:, None]) == pytest.approx(
            function(amounts, guesses, sample_weight=weight)
        )


@pytest.fixture
def calibrated():
    generator = np.random.default_rng(0)
    chance = generator.beta(1, 3, 20_000)
    return (generator.random(20_000) < chance).astype(int), np.column_stack([1 - chance, chance])


@pytest.mark.parametrize("positive", [0, 1])
def test_the_tuned_threshold_follows_the_costs(calibrated, positive):
    class_weights = Scorer(
        cost_metric(1, 4) if positive else cost_metric(4, 1), calibrated[0], positive=positive
    ).class_weights(calibrated[1])
    assert class_weights[0] / class_weights.sum() == pytest.approx(0.2, abs=0.04)
