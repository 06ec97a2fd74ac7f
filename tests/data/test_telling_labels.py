import numpy as np
import pandas as pd
import pytest
from support import dataset, sweep

from sweepwright.export.onnx_check import checked_graph

ROWS = 400
RANDOM = np.random.default_rng(0)
Y = np.sort(RANDOM.integers(0, 2, ROWS))
NOISY = np.where(RANDOM.random(ROWS) < 0.8, Y, 1 - Y)


def letters(count, alphabet="abcdefghijklmnopqrstuvwxyz"):
    return "".join(RANDOM.choice(list(alphabet), count))


def read(labels, name="label", **sections):
    frame = pd.DataFrame({name: labels, "size": np.arange(ROWS) * 7 % 13, "y": Y})
    return dataset(frame, "y", **sections)


TELLING = {
    "names": [letters(5) + ["ov", "ina"][k] for k in NOISY],
    "lists": [";".join(sorted([letters(3), letters(3), ["tea", "gin"][k]])) for k in NOISY],
    "codes": [f"{['EU', 'US'][k]}-{row:05}" for row, k in enumerate(NOISY)],
    "chinese": [letters(6, "今天中午点了米饭面条") + ["难吃", "满意"][k] for k in NOISY],
}
# The rows are in the order of the target, which a counter would give away.
SILENT = {
    "random": [letters(12, "0123456789abcdef") for _ in Y],
    "counter": [f"C{row}" for row in range(ROWS)],
    "growing": sorted(letters(12) for _ in Y),
    "named after the class": [f"{['ham', 'spam'][k]}_{row}" for row, k in enumerate(Y)],
}


@pytest.mark.parametrize("name", TELLING)
def test_labels_whose_spelling_tells_are_read_as_text(name):
    data = read(TELLING[name])
    assert [column.name for column in data.schema.texts] == ["label"]
    assert "id" not in [finding.kind for finding in data.findings]
    assert not read(TELLING[name], data={"types": {"label": "id"}}).schema.texts


@pytest.mark.parametrize("name", SILENT)
def test_ids_that_carry_nothing_or_leak_stay_out(name):
    data = read(SILENT[name])
    assert [column.name for column in data.schema.inputs] == ["size"]
    assert "id" in [finding.kind for finding in data.findings]


@pytest.mark.parametrize(
    ("numbers", "is_used"),
    [
        pytest.param(
            1000 * (20 * NOISY + RANDOM.integers(0, 9, ROWS)) + np.arange(ROWS), True, id="ranges"
        ),
        pytest.param(RANDOM.permutation(100 * ROWS)[:ROWS], False, id="random"),
        pytest.param(np.argsort(np.argsort(NOISY, kind="stable")), False, id="counter"),
        pytest.param(10**6 * Y + 17 * np.arange(ROWS), False, id="by class"),
    ],
)
def test_an_id_is_read_as_a_number_only_if_its_neighbours_tell(numbers, is_used):
    data = read(numbers, "product_id")
    assert ("product_id" in [column.name for column in data.schema.inputs]) == is_used
    assert ("telling" if is_used else "id") in [finding.kind for finding in data.findings]


def test_an_id_that_was_given_out_by_class_or_by_date_stays_out():
    by_class = [["ab", "cd"][k] + letters(10) for k in Y]
    assert read(by_class, "code").schema.texts and not read(by_class, "case_id").schema.texts
    frame = pd.DataFrame({"order_id": 17 * np.arange(ROWS), "size": NOISY[::-1], "y": NOISY})
    dated = frame.assign(day=pd.date_range("2024-01-01", periods=ROWS))
    for table, is_used in ((frame, True), (dated, False)):
        names = [column.name for column in dataset(table, "y").schema.inputs]
        assert ("order_id" in names) == is_used


def test_the_counter_in_a_code_is_not_read():
    [column] = read(TELLING["codes"]).schema.texts
    first, last = column.encode(["EU-00001", "EU-00398"]).by_row().toarray()
    np.testing.assert_array_equal(first, last)


def test_an_unseen_category_is_predicted_by_its_spelling(tmp_path, in_process):
    makers = np.array([letters(6) + ["soft", "bank"][k % 2] for k in range(80)])
    chosen = np.arange(ROWS) % 80
    frame = pd.DataFrame({"maker": makers[chosen], "size": Y, "y": chosen % 2 * 10.0 + NOISY})
    pipeline = {"task": "regression", "algorithms": ["linear"]}
    model = sweep(tmp_path, frame, "y", pipeline, trials=1).model
    assert [column.kind for column in model.schema.inputs] == ["categorical", "numeric"]
    cells = ["Microsoft", "Sparbank", makers[1].upper() + " "]
    ours = model.predict(pd.DataFrame({"maker": cells, "size": 0}))
    assert ours[0] + 2 < ours[1]
    feed = {"maker": np.array(cells, object)[:, None], "size": np.zeros((3, 1))}
    theirs = checked_graph(model, None)[1].run(["prediction"], feed)[0]
    np.testing.assert_allclose(theirs[:, 0], ours, rtol=1e-6)
