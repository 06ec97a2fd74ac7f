import numpy as np
import pandas as pd
from support import dataset

from sweepwright.core.graph import Graph, open_session
from sweepwright.features.base import TrainingData
from sweepwright.features.preprocessing import feature_steps, fit_preprocessor


def test_only_numbers_with_a_jagged_effect_become_categories_too():
    generator = np.random.default_rng(0)
    store, age, other = generator.integers(-2, 20, (3, 2000))
    y = generator.normal(size=22)[store] + (age / 8) ** 2 + generator.normal(0, 0.2, 2000)
    data = dataset(pd.DataFrame({"store": store, "age": age, "other": other, "y": y}), "y")
    steps = feature_steps({"numbers": "codes", "encoding": "mixed"}, True)
    preprocessor, _ = fit_preprocessor(steps, TrainingData(data.schema, data.rows, data.y))
    names = preprocessor.names(data.schema)
    assert {"store", "store = -1", "store (target mean 1)"} < set(names)
    assert [name for name in names if not name.startswith("store")] == ["age", "other"]

    stores = [-1, 19, 2.5, 77, 1e30, None]
    rows = data.schema.encode({"store": stores, "age": [1] * 6, "other": [1] * 6})
    ours = preprocessor.transform(rows)
    assert ours[:, 3:].any(axis=1).tolist() == [True, True, False, False, False, False]
    graph = Graph()
    graph.output("x", preprocessor.to_onnx(data.schema.to_onnx(graph)), np.float32, len(names))
    session = open_session(graph.model({}).SerializeToString())
    np.testing.assert_array_equal(session.run(None, data.schema.onnx_feed(rows))[0], ours)
