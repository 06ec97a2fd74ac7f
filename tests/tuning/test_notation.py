"""A user's parameters, and the points that each search makes of them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweepwright.config.pipeline import Search
from sweepwright.core.errors import InputError
from sweepwright.core.trial import Trial
from sweepwright.tuning.notation import read_parameters
from sweepwright.tuning.objective import Scoring
from sweepwright.tuning.optuna_study import sampler_for

SPACE = {
    "momentum": {"values": [0.5, 0.9], "when": {"optimizer": "sgd"}, "start": 0.9},
    "optimizer": ["adam", "sgd"],
    "layers": {"low": 1, "high": 3, "points": 3},
    "shape": [[8], [8, 8]],
    "epochs": 30,
}


def proposed(given, method, count, seed=0):
    parameters = read_parameters(given, method == "grid")
    sampler = sampler_for(
        "fit", parameters, Scoring("loss", False, 1), Search(method=method, seed=seed)
    )
    for trial_number in range(min(count, sampler.size or count)):
        if (proposal := sampler.propose(trial_number, None)) is None:
            return
        sampler.tell(Trial(trial_number, proposal.candidate, "complete", trial_number % 5, 0.0))
        yield proposal.candidate.params


@pytest.mark.parametrize("method", ["grid", "random", "bayes"])
def test_a_small_space_is_run_through_once_from_its_start(method):
    points = list(proposed(SPACE, method, 50))
    assert len(points) == len(set(map(repr, points))) == 18
    assert points[0] == {
        "optimizer": "sgd",
        "momentum": 0.9,
        "layers": 2,
        "shape": [8],
        "epochs": 30,
    }
    assert all(("momentum" in point) == (point["optimizer"] == "sgd") for point in points)


@settings(max_examples=15)
@given(
    st.floats(1e-9, 1e3),
    st.floats(1, 1e6),
    st.booleans(),
    st.integers(1, 50),
    st.sampled_from(["random", "bayes"]),
)
def test_every_value_lies_in_its_range(low, ratio, log, most, method):
    given = {
        "x": {"low": low, "high": low * ratio, "log": log},
        "n": {"low": 1, "high": most, "log": log},
    }
    for point in proposed(given, method, 9):
        assert low <= point["x"] <= low * ratio
        assert type(point["n"]) is int and 1 <= point["n"] <= most


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "must name 1 to"),
        ({"a": []}, "empty list"),
        ({"a": {"low": 2, "high": 1}}, "Swap them"),
        ({"a": {"low": 0, "high": 1, "log": True}}, "above zero"),
        ({"a": {"low": 0, "hihg": 1}}, "Did you mean 'high'"),
        ({"a": {"low": 1, "high": 5, "start": 9}}, "start is 9"),
        ({"a": {"values": [1], "when": {"bb": 1}}, "b": [1]}, "Did you mean 'b'"),
        ({"a": {"values": [1], "when": {"b": "sdg"}}, "b": ["sgd"]}, "Did you mean 'sgd'"),
        ({"a": {"values": [1], "when": {"a": 1}}}, "depend on each other"),
    ],
)
def test_a_fault_in_the_space_is_named(given, words):
    with pytest.raises(InputError, match=words):
        read_parameters(given, False)
