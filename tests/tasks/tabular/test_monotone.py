"""A monotone column never moves a prediction the wrong way."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import sweep

import sweepwright
from sweepwright.core.errors import InputError

pytestmark = pytest.mark.usefixtures("in_process")
MONOTONE = {"monotone": {"Price": "increasing", "age": "decreasing"}, "validation": {"folds": 2}}
EVERY_STEP = {"engineered": "all", "numbers": "codes", "expansion": "piecewise", "scaling": "log"}
SMALL = {
    "linear": {"degree": 2},
    "lightgbm": {"n_estimators": 40, "extra_trees": True},
    "random_forest": {"n_estimators": 5},
    "xgboost": {"n_estimators": 20},
    "catboost": {"iterations": 20},
}
FAR = [-1e30, -1e6, -50, 60, 1e6, 1e30]


def wavy_table(has_classes, rows=400):
    """Both columns turn back on themselves, and interact with the others."""
    generator = np.random.default_rng(0)
    price, age = generator.uniform(0, 10, rows), generator.integers(0, 12, rows)
    size, shop = generator.normal(size=rows), generator.choice(list("abc"), rows)
    y = price / 3 + 2 * np.sin(price) + price * size / 4 - age / 4 + 2 * (age % 2) + (shop == "a")
    frame = pd.DataFrame({"price": price, "age": age, "size": size, "shop": shop})
    frame.loc[::17, "price"] = np.nan
    # The positive class sorts first.
    return frame.assign(
        y=np.where(y > np.quantile(y, 0.6), "a", "b") if has_classes else np.exp(y / 3)
    )


@pytest.mark.parametrize("has_classes", [True, False])
@pytest.mark.parametrize("algorithm", [None, *SMALL])
def test_no_step_goes_the_wrong_way_in_python_or_onnx(tmp_path, algorithm, has_classes):
    listed = {"algorithms": {algorithm: SMALL[algorithm]}, "steps": EVERY_STEP} if algorithm else {}
    frame = wavy_table(has_classes)
    result = sweep(tmp_path, frame, "y", MONOTONE | listed, trials=1 if algorithm else 7)
    assert result.summary["trials"]["failed"] == 0
    result.export("model.onnx")
    models = result.model, sweepwright.load("model.onnx")

    @given(
        st.integers(0, len(frame) - 1),
        st.sampled_from([("price", 1), ("age", -1)]),
        st.lists(st.floats(-20, 30), max_size=20),
    )
    def check(row, column, drawn):
        name, sign = column
        grid = np.sort([*FAR, *np.linspace(0, 11, 12), *drawn])
        moved = frame.iloc[[row] * len(grid)].assign(**{name: grid})
        for model in models:
            answers = model.predict_frame(moved, None if has_classes else 0.9)
            values = (answers[["probability_a"]] if has_classes else answers).to_numpy()
            assert (sign * np.diff(values, axis=0) >= -1e-12 * np.abs(values[1:])).all()

    check()
    assert result.summary["importances"]["price"] > 0


def test_what_cannot_be_monotone_stays_out_or_is_refused(tmp_path):
    frame = wavy_table(False, 100)
    listed = {"algorithms": ["knn", "linear"], "steps": {"selection": ["pca", "none"]}}
    summary = sweep(tmp_path / "a", frame, "y", MONOTONE | listed, trials=2).summary
    assert {member["algorithm"] for member in summary["members"]} == {"linear"}
    assert any("'knn', 'steps.selection: pca'" in change for change in summary["changes"])
    for pipeline, cause in (
        (MONOTONE | {"algorithms": ["knn"]}, "cannot be monotone"),
        ({"monotone": {"shop": "increasing"}}, "numbers only"),
        ({"monotone": {"prize": "increasing"}}, "Did you mean 'price'"),
        (MONOTONE | {"task": "clustering"}, "regression and two classes"),
    ):
        with pytest.raises(InputError, match=cause):
            sweep(Path("b"), frame, "y", pipeline)
