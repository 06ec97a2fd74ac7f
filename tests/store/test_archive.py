"""What is stored comes back as it was, whatever has become of its class."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from sklearn.linear_model import Ridge

from sweepwright.core import storable as registry
from sweepwright.core.errors import InputError
from sweepwright.store import archive
from sweepwright.store.tree import TreeReader

TYPES = st.sampled_from(["<f4", ">f8", "<i2", "?", "<U3", "<M8[s]"]).map(np.dtype)
ARRAYS = arrays.arrays(TYPES, arrays.array_shapes(min_dims=0, min_side=0))
PLAIN = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
TREES = st.recursive(
    PLAIN | ARRAYS | ARRAYS.map(np.transpose) | st.floats(width=32).map(np.float32),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.just("is") | st.text(), inner)
    ),
    max_leaves=8,
)


def stored(content):
    archive.dump(content, Path("content.skops"))
    return archive.load(Path("content.skops"))


@given(TREES)
def test_any_tree_of_plain_values_and_arrays_comes_back(tree):
    with np.printoptions(floatmode="unique"):
        assert repr(stored(tree)) == repr(tree)


def test_labels_sparse_counts_and_the_order_of_a_matrix_come_back():
    labels, counts = np.array(["a", 1, None], object), sparse.csr_array(np.eye(3))
    found = stored([labels, counts, np.ones((2, 3), order="F")])
    assert found[0].tolist() == labels.tolist()
    assert (found[1] != counts).nnz == 0
    assert found[2].flags.fnc


@pytest.fixture
def earlier(monkeypatch):
    """A file with version 1 of a part."""
    monkeypatch.setattr(registry, "KINDS_BY_TAG", {})

    @registry.storable("test.scale")
    class Scale:
        percent: float

    archive.dump(Scale(50.0), path := Path("earlier.skops"))
    return path


def test_a_class_may_be_renamed_and_its_fields_upgraded(earlier):
    def upgrade(fields, version):
        return {"share": fields["percent"] / 100}

    @registry.storable("test.scale", 2, upgrade)
    class Renamed:
        share: float

    assert archive.load(earlier).share == 0.5
    assert stored(Renamed(0.25)).share == 0.25


def test_a_part_from_a_later_release_is_named(earlier):
    registry.KINDS_BY_TAG.clear()
    with pytest.raises(InputError, match=r"'test\.scale' is unknown.*Install"):
        archive.load(earlier)


def test_an_array_of_pointers_is_refused():
    node = {"is": "array", "type": "O", "shape": [1], "order": "C", "span": [0, 8]}
    with pytest.raises(ValueError, match="OBJECT"):
        TreeReader(bytes(8), []).value(node)


def test_an_estimator_of_an_earlier_scikit_learn_gets_the_parameters_that_it_lacks(tmp_path):
    earlier = Ridge(alpha=3)
    del earlier.positive
    archive.dump([earlier], tmp_path / "model.skops")
    assert archive.load(tmp_path / "model.skops")[0].get_params() == Ridge(alpha=3).get_params()
