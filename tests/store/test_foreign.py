"""Nothing in a stored file is run."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import (
    BaggingRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
)

import sweepwright
from sweepwright.core.errors import InputError
from sweepwright.store import archive


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("module", "name", "trust"),
    [
        ("sklearn._loss.loss", "check_scalar", []),
        ("sklearn.ensemble._hist_gradient_boosting.gradient_boosting", "time", []),
        ("sklearn.ensemble._hist_gradient_boosting.gradient_boosting", "time", ["sklearn.svm.SVC"]),
        ("sweepwright.store.format_1", "load_format_1", []),
    ],
)
def test_a_model_file_cannot_name_what_a_trusted_module_imports(module, name, trust, version):
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(ValueError))) as template:
        schema = json.loads(template.read("schema.json"))
    with zipfile.ZipFile("m.skops", "w") as foreign:
        foreign.writestr(
            "schema.json", json.dumps(schema | {"__module__": module, "__class__": name})
        )
    content = Path("m.skops").read_bytes()
    with zipfile.ZipFile("m.skops", "a") as model:
        model.writestr(archive.STAMP, json.dumps({"format": version}))
        model.writestr(archive.FOREIGN, content)
    with pytest.raises(InputError, match="not on the trusted list"):
        sweepwright.load("m.skops", trust)


@pytest.mark.parametrize(
    "kind", [BaggingRegressor, GradientBoostingRegressor, HistGradientBoostingRegressor]
)
@pytest.mark.parametrize("field", ["child", "feature"])
def test_scikit_learn_s_trees_load_only_if_their_indices_hold(kind, field):
    x = np.random.default_rng(0).normal(size=(60, 2))
    is_binned = kind is HistGradientBoostingRegressor
    model = kind(**{"max_iter" if is_binned else "n_estimators": 2}, random_state=0).fit(x, x[:, 0])
    archive.dump(model, path := Path("m.skops"))
    assert sweepwright.load(path).predict(x).tolist() == model.predict(x).tolist()
    if is_binned:
        model._predictors[1][0].nodes["right" if field == "child" else "feature_idx"][0] = 999
    else:
        tree = np.ravel(model.estimators_)[1].tree_
        (tree.children_right if field == "child" else tree.feature)[0] = 999
    archive.dump(model, path)
    with pytest.raises(InputError, match="tree that is damaged"):
        sweepwright.load(path)
