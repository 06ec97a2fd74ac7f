from pathlib import Path

import pytest
from support import PROJECT

from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.loading import load_pipeline, parse_overrides, shareable, to_yaml
from sweepwright.core.errors import InputError
from sweepwright.tasks.shared.spaces import build_spaces


def loaded(text, *sets):
    Path("p.yaml").write_text(text)
    return load_pipeline("p.yaml", parse_overrides(sets))


def test_extends_is_relative_to_each_file_and_set_wins(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "base.yaml").write_text(
        "data: {path: t.csv, target: y}\nsearch: {time: 1h30m, seed: 4}"
    )
    pipeline = loaded(
        "extends: parts/base.yaml\nsearch: {seed: 5}", "data.target=z", "data.separator=;"
    )
    assert pipeline.data.path == tmp_path / "parts" / "t.csv"
    assert (
        pipeline.search.time,
        pipeline.search.seed,
        pipeline.data.target,
        pipeline.data.separator,
    ) == (5400, 5, "z", ";")


def test_values_stay_what_was_typed_also_after_saving():
    pipeline = loaded(
        "cleaning: {merge: {c: {NO: [00123, 1.10, 2020-01-01, on]}}}\nalgorithms: {linear: "
        "{alpha: 1e-4}}"
    )
    assert pipeline.cleaning.merge == {"c": {"NO": ["00123", "1.10", "2020-01-01", "on"]}}
    assert pipeline.algorithms == {"linear": {"alpha": 0.0001}}
    assert loaded(to_yaml(shareable(pipeline))) == pipeline


def test_naming_algorithms_keeps_their_spaces():
    pipeline = loaded("algorithms: {linear: {alpha: 2}, knn: }", "algorithms=[linear, svm]")
    assert pipeline.algorithms == {"linear": {"alpha": 2}, "svm": None}


@pytest.mark.parametrize(
    ("text", "sets"),
    [
        ("algorithms: [linear, knn]", []),
        ("algorithms: linear, knn", []),
        ("", ["algorithms=linear,knn"]),
    ],
)
def test_a_setting_of_one_algorithm_keeps_the_others(text, sets):
    pipeline = loaded(text, *sets, "algorithms.linear.alpha=2")
    assert pipeline.algorithms == {"linear": {"alpha": 2}, "knn": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("serch: {}", "Did you mean 'search'"),
        ("search: {trails: 3}", "Did you mean 'trials'"),
        ("search: {time: soon}", "90s, 5m"),
        ("search: {time: 0}", "greater than 0"),
        ("extends: p.yaml", "extends itself"),
        ("extends: gone.yaml", "gone.yaml"),
        ("data: [", "not valid YAML"),
        ("a: &a [*a]", "levels"),
        ("cleaning: {ranges: {x: [5, 1]}}", "starts above its end"),
        ("steps: {scaling: standrd}", "Did you mean 'standard'"),
        ("algorithms: {lightgmb: }", "Did you mean 'lightgbm'"),
        ("algorithms: {linear: {alfa: 1}}", "Did you mean 'alpha'"),
        ("algorithms: {linear: {alpha: {low: 2, high: 1}}}", "Swap them"),
        ("algorithms: {linear: {alpha: {low: 0, high: 1, log: true}}}", "above zero"),
        ("algorithms: {linear: {degree: 1.5}}", "whole number"),
        ("algorithms: {mine: {class: nowhere.Model}}", "Cannot import"),
        ("algorithms: {mine: {class: own_models.Shrunk, shrnk: 1}}", "Did you mean 'shrink'"),
        ("search: {method: grid}\nalgorithms: {linear: {alpha: {low: 1, high: 2}}}", "points"),
    ],
)
def test_a_fault_names_its_cause_and_fix(text, message):
    with pytest.raises(InputError, match=message):
        build_spaces(loaded(text), FAMILIES, ["linear"], {})


@pytest.mark.parametrize(
    "path", sorted((PROJECT / "configs").glob("*.yaml")), ids=lambda path: path.name
)
def test_each_shipped_part_is_valid(path):
    assert build_spaces(load_pipeline(path), FAMILIES, ["linear"], {})
