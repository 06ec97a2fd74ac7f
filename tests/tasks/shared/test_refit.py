"""A model knows how it was made, and what it was made of."""

import numpy as np
import pandas as pd
import pytest
from support import HOUSES, MARKUP, run_here, sweep, table_for

from sweepwright.config.loading import load_pipeline
from sweepwright.data.tables import Table
from sweepwright.tasks.shared.preparing import prepare_task
from sweepwright.tasks.shared.refit import fit_recipe
from sweepwright.tasks.shared.task import TaskOptions


def refitted(model, frame):
    """From nothing but the model and a table."""
    pipeline = load_pipeline(model.recipe.pipeline)
    options = TaskOptions(plan=model.recipe.splits)
    task = prepare_task(Table.of(frame, pipeline.data), pipeline, options)
    return fit_recipe(task, model.recipe, run_here(task)).model


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_winner_s_recipe_gives_that_winner_again(runs, task):
    result = runs(task)
    frame = pd.read_csv(result.path.parent / "table.csv", dtype=str, keep_default_na=False)
    again, rows = refitted(result.model, frame), result.model.read(frame)
    assert [member.trial for member in again.recipe.members] == [
        member["trial"] for member in result.summary["members"]
    ]
    np.testing.assert_allclose(
        again.outputs(rows), result.model.outputs(rows), rtol=0.02, atol=0.02
    )


@pytest.mark.usefixtures("in_process")
def test_a_recipe_follows_new_rows_and_names_no_path(tmp_path):
    houses = pd.read_csv(HOUSES)
    model = sweep(tmp_path, houses, "price", {"validation": {"time": "age"}}, trials=2).model
    assert str(tmp_path) not in repr(model.recipe.pipeline)
    dearer = refitted(model, houses.assign(price=2 * houses.price))
    np.testing.assert_allclose(dearer.predict(houses), 2 * model.predict(houses), rtol=1e-3)


def test_a_model_keeps_the_quantiles_and_level_shares_of_its_training_data(runs):
    table, profile = table_for("binary"), runs("binary").model.profile
    columns = {column.name: column for column in profile.columns}
    assert profile.rows == len(table)
    assert columns[MARKUP].missing == pytest.approx(table["size"].isna().mean())
    np.testing.assert_allclose(
        columns[MARKUP].quantiles, table["size"].quantile(np.linspace(0, 1, 21))
    )
    np.testing.assert_allclose(
        columns["colour"].level_shares, table.colour.value_counts(normalize=True)
    )
    np.testing.assert_allclose(profile.target.level_shares, [0.6, 0.4])
