"""`evaluate --by` names real differences, and few others."""

import numpy as np
import pandas as pd
import pytest

from sweepwright import AutoClassifier, AutoRegressor


def people(seed, rows, has_classes):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=rows)
    y = x + generator.logistic(size=rows) > 1 if has_classes else x + generator.lognormal(size=rows)
    shop = generator.choice(
        ["north", "south", "east", "west", ""], rows, p=[0.5, 0.3, 0.1, 0.07, 0.03]
    )
    return pd.DataFrame({"x": x, "shop": shop, "y": y})


@pytest.fixture(params=[True, False], ids=["classes", "numbers"])
def has_classes(request):
    return request.param


@pytest.fixture
def model(has_classes, in_process):
    table, kind = people(0, 500, has_classes), AutoClassifier if has_classes else AutoRegressor
    return kind(trials=1, algorithms=["linear"]).fit(table[["x"]], table.y)


def test_groups_that_do_not_differ_are_seldom_said_to(model, has_classes):
    results = [model.evaluate(people(seed, 600, has_classes), by="shop") for seed in range(1, 31)]
    assert sum(bool(result["differences"]) for result in results) <= 3
    groups = results[0]["groups"]
    assert [group["value"] for group in groups] == ["north", "south", "east", "west", "(blank)"]
    assert sum(group["rows"] for group in groups) == 600
    assert all(group["low"] <= group["score"] <= group["high"] for group in groups)


def test_a_group_that_the_model_fails_is_named(model, has_classes):
    table = people(1, 3000, has_classes)
    table.loc[table.shop == "east", "x"] *= -2
    assert model.evaluate(table, by="Shop")["differences"][0]["group"] == "east"
    assert len(model.evaluate(table, by="x")["groups"]) == 5
