import numpy as np
import pandas as pd
import pytest
from support import dataset

from sweepwright.core.errors import InputError
from sweepwright.tasks.tabular.splits import shuffled_splits


@pytest.fixture
def table():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(400, 3)), columns=["a", "b", "c"])
    return frame.assign(y=np.where(frame.a + generator.normal(size=400) > 0.5, "yes", "no"))


def found(frame, target="y", **sections):
    return {
        (finding.kind, finding.column) for finding in dataset(frame, target, **sections).findings
    }


def test_a_sound_table_has_no_findings_even_when_sorted_by_class(table):
    assert found(table) == found(table.sort_values("y")) == set()


@pytest.mark.parametrize(
    "disguise",
    [
        lambda t: t.y.map({"yes": "closed", "no": "open"}),
        lambda t: (t.y == "yes") * 10 + t.b,
        lambda t: t.b.where(t.y == "yes"),
    ],
    ids=["category", "number", "missing"],
)
def test_the_target_in_disguise_is_named(table, disguise):
    assert found(table.assign(x=disguise)) == {("leak", "x")}
    assert found(table.assign(x=disguise), data={"ignore": ["x"]}) == set()


def test_a_leak_of_an_amount_and_one_by_row_order(table):
    assert ("leak", "x") in found(table.assign(x=np.exp(table.a)), "a")
    assert found(table.sort_values("y").assign(batch=np.arange(400) * 1.5)) == {("leak", "batch")}


def test_repeated_entities_time_order_and_rare_classes(table):
    patient = np.arange(400) // 8
    frame = table.assign(
        patient=[f"p{n}" for n in patient],
        b=table.b[patient].to_numpy(),
        c=table.c[patient].to_numpy(),
    )
    frame = frame.assign(day=pd.date_range("2025", periods=400), y=["odd", *frame.y[1:]])
    assert found(frame) == {
        ("group", "patient"),
        ("later_rows", "day"),
        ("time_order", "day"),
        ("rare_class", "y"),
    }


def test_a_marker_in_several_columns_is_cleared_and_in_one_is_only_reported(table):
    table.loc[:20, "a"] = -200
    assert not np.isnan(dataset(table, "y").rows.values).any()
    assert found(table) == {("marker", "a")}
    table.loc[10:30, "b"] = -200
    data = dataset(table, "y")
    assert np.isnan(data.rows.values).sum() == 42
    assert np.isnan(
        data.schema.encode({"a": [-200], "b": [-200.0], "c": ["1"]}).values[0, :2]
    ).all()


def test_copies_share_a_fold_but_chance_repeats_do_not(table):
    data = dataset(pd.concat([table, table], ignore_index=True), "y")
    for split in shuffled_splits(data.y, True, data.groups, 5, 0):
        assert set(split.valid[split.valid < 400] + 400) == set(split.valid[split.valid >= 400])
    assert dataset(table.assign(a=table.a > 0, b=table.b > 0, c=table.c > 0), "y").groups is None


def test_cleaning_rules_report_what_they_change(table):
    frame = table.assign(land=["US", "U.S.", " usa", "Norway"] * 100, sparse=[1.0, *[None] * 399])
    frame.loc[:4, "y"], frame.loc[5:7, "a"], frame.loc[8:9, "b"] = None, 50, None
    rules = {
        "merge": {"land": {"USA": ["US", "U.S."]}},
        "ranges": {"a": [-9, 9]},
        "max_missing": 0.9,
        "missing_rows": "drop",
    }
    data = dataset(frame, "y", cleaning=rules)
    assert data.schema.columns[-1].levels == ["USA", "Norway"]
    assert len(data.rows) == 390
    for fact in (
        "300 cells",
        "5 rows that have no target",
        "3 rows",
        "2 rows that have missing values",
        "'sparse'",
    ):
        assert fact in " ".join(data.changes)
    assert len(data.schema.encode(data.schema.select(frame))) == 400


def test_the_task_and_the_positive_class_are_inferred(table):
    data = dataset(table.rename(columns={"y": "Sold Out "}), "sold out")
    assert (data.task, data.target.labels[data.target.positive]) == ("binary", "yes")
    assert dataset(table, "y", data={"positive": "NO"}).target.positive == 0
    assert dataset(table, "a").task == "regression"
    stars = table.assign(y=np.arange(400) % 5)
    assert (dataset(stars, "y").task, dataset(stars, "y", search={"metric": "rmse"}).task) == (
        "multiclass",
        "regression",
    )
    assert dataset(stars, "y", search={"metric": "neg_mean_squared_error"}).task == "regression"


@pytest.mark.parametrize(
    ("change", "target", "message"),
    [
        ({"y": "yes"}, "y", "only one class"),
        ({"price": 1}, "prize", "Did you mean 'price'"),
        ({"a": 1, "b": 1, "c": 1}, "y", "No column is left"),
    ],
)
def test_a_table_that_cannot_be_learned_from_is_refused(table, change, target, message):
    with pytest.raises(InputError, match=message):
        dataset(table.assign(**change), target)
