"""Choosing, calibrating and judging an ensemble."""

import numpy as np
import pytest

from sweepwright.core.arrays import softmax
from sweepwright.ensemble.calibration import calibrate
from sweepwright.ensemble.estimate import estimate
from sweepwright.ensemble.selection import greedy_weights, trimmed
from sweepwright.metrics.builtin import METRICS
from sweepwright.metrics.scorer import Scorer


def test_calibration_undoes_overconfidence():
    generator = np.random.default_rng(0)
    chance = generator.beta(1, 3, 20_000)
    truth = (generator.random(20_000) < chance).astype(int)
    probabilities = np.column_stack([1 - chance, chance])
    assert calibrate(softmax(2 * np.log(probabilities)), truth, None).power == pytest.approx(
        0.5, abs=0.05
    )


def test_selection_averages_what_differs_and_drops_what_only_costs():
    generator = np.random.default_rng(0)
    truth = generator.normal(size=5000)
    scorer, values = (
        Scorer(METRICS["rmse"], truth),
        truth + generator.normal(size=(12, 5000)) * np.array([1, 1, *[30] * 10])[:, None],
    )
    assert greedy_weights(scorer, values)[:2] == pytest.approx([0.5, 0.5], abs=0.05)
    twins = np.vstack([values[0], values[0]])
    assert trimmed(scorer, twins, np.array([0.5, 0.5]), np.array([100.0, 1])).tolist() == [0, 1]


@pytest.mark.parametrize(("signal", "kept"), [(0.05, 0), (3, 1)])
def test_a_faint_lead_over_the_baseline_is_put_down_to_luck(signal, kept):
    truth = np.arange(400) % 2
    noise = np.repeat(np.random.default_rng(0).normal(size=200), 2)
    predictions = softmax(np.column_stack([0 * noise, noise + signal * truth]))
    scorer = Scorer(METRICS["roc_auc"], truth)
    found = estimate(scorer, predictions, {"baseline": np.full((400, 2), 0.5)})
    assert found.value == pytest.approx(0.5 + kept * (scorer.score(predictions) - 0.5), abs=0.002)
    assert found.beats["baseline"] == kept
