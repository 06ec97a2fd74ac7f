"""Which learning curves are pruned, against leaders that settle at 0.3."""

import numpy as np
import pytest

from sweepwright.core.trial import Candidate, Trial
from sweepwright.tuning.curves import CurvePruner
from sweepwright.tuning.objective import Scoring
from sweepwright.tuning.sampler import Proposal

EPOCHS = np.arange(1, 41)
LEADER = 0.3 + 0.7 * np.exp(-EPOCHS / 3)


def stopped_at(losses, sign):
    pruner, candidate = CurvePruner(Scoring("score", sign < 0, 1)), Candidate("fit", {})

    def curve_of(losses):
        return list(enumerate((sign * losses).tolist(), 1))

    for index in range(8):
        curve = curve_of(LEADER + 0.002 * index)
        pruner.tell(Trial(index, candidate, "complete", curve[-1][1], 0.0, curve=curve))
    rule = pruner.stop_rule(8, Proposal(candidate))
    return next((epoch for epoch in EPOCHS if rule(curve_of(losses[:epoch]))), None)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "losses",
    [
        pytest.param(0.2 + 0.8 * np.exp(-EPOCHS / 15), id="a low rate"),
        pytest.param(1 - 0.019 * EPOCHS, id="a straight line"),
        pytest.param(0.25 + 0.75 / (1 + np.exp(EPOCHS / 2.5 - 6)), id="a warm-up"),
        pytest.param(LEADER - 0.001, id="just ahead"),
    ],
)
def test_a_curve_that_ends_ahead_is_never_stopped(losses, sign):
    assert losses[-1] < LEADER[-1]
    assert stopped_at(losses, sign) is None


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "losses",
    [
        pytest.param(0.7 + 0.3 * np.exp(-EPOCHS / 2), id="settles too high"),
        pytest.param(1 - 0.004 * EPOCHS, id="far too slow"),
        pytest.param(1.1**EPOCHS, id="diverges"),
        pytest.param(np.ones(40), id="never moves"),
    ],
)
def test_a_hopeless_curve_is_stopped_in_its_first_third(losses, sign):
    assert stopped_at(losses, sign) <= 13
