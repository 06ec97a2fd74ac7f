"""A model knows what it was made of."""

import numpy as np
import pytest
from support import MARKUP, table_for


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
