import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import dataset, table_for

from sweepwright.core.graph import Graph, open_session
from sweepwright.features.base import TrainingData
from sweepwright.features.preprocessing import STEPS, feature_steps, fit_preprocessor
from sweepwright.models.date_encoders import calendar_parts

OPTIONS = [
    (step, option)
    for step, options in STEPS.items()
    if step != "target_transform"
    for option in options
]


def fitted(data, **steps):
    return fit_preprocessor(
        feature_steps(steps, True),
        TrainingData(data.schema, data.rows, data.y, len(data.target.classes)),
    )


@pytest.fixture(scope="module")
def data():
    return dataset(table_for("multiclass"), "grade")


@pytest.mark.parametrize(("step", "option"), OPTIONS)
def test_every_step_agrees_with_its_graph_and_treats_rows_alone(data, step, option):
    preprocessor, _ = fitted(data, **{step: option})
    new = table_for("multiclass", 40, seed=1).astype(object)
    new.iloc[0], new.loc[1, ["colour", "postcode", "review"]] = None, "never seen"
    rows = data.schema.encode(data.schema.select(new))
    x = preprocessor.transform(rows)
    graph = Graph()
    graph.output(
        "x", preprocessor.to_onnx(data.schema.to_onnx(graph)), np.float32, preprocessor.width
    )
    session = open_session(graph.model({}).SerializeToString())
    for part in (slice(None), slice(0, 1), slice(5, 6)):
        np.testing.assert_allclose(
            session.run(None, data.schema.onnx_feed(rows.take(part)))[0],
            x[part],
            rtol=1e-6,
            atol=1e-9,
        )
        np.testing.assert_allclose(
            preprocessor.transform(rows.take(part)), x[part], rtol=1e-6, atol=1e-9
        )


@pytest.mark.parametrize(
    ("scaling", "holds"),
    [
        (
            "standard",
            lambda x: np.allclose(x.std(axis=0), 1) and np.allclose(x.mean(axis=0), 0, atol=1e-6),
        ),
        ("min_max", lambda x: np.allclose(x.min(axis=0), 0) and np.allclose(x.max(axis=0), 1)),
        (
            "mean",
            lambda x: (
                np.allclose(np.ptp(x, axis=0), 1) and np.allclose(x.mean(axis=0), 0, atol=1e-6)
            ),
        ),
        ("unit_length", lambda x: np.allclose(np.linalg.norm(x, axis=1), 1)),
    ],
)
def test_scalings_do_what_they_are_named_for(scaling, holds):
    data = dataset(table_for("multiclass").drop(columns="review"), "grade")
    assert holds(fitted(data, scaling=scaling, dates="number")[1])


def test_target_encoding_does_not_see_a_row_s_own_target():
    generator = np.random.default_rng(0)
    data = dataset(
        pd.DataFrame(
            {"level": generator.integers(0, 500, 2000).astype(str), "y": generator.random(2000)}
        ),
        "y",
        data={"types": {"level": "categorical"}},
    )
    preprocessor, training = fitted(data, encoding="target")
    assert (
        abs(np.corrcoef(training[:, 0], data.y)[0, 1])
        < 0.08
        < 0.4
        < np.corrcoef(preprocessor.transform(data.rows)[:, 0], data.y)[0, 1]
    )


@pytest.mark.parametrize("encoding", ["one_hot", "mixed"])
def test_a_hundred_thousand_levels_stay_small(encoding):
    frame = pd.DataFrame(
        {
            "level": [f"L{n % 100_000}" for n in range(200_000)],
            "y": np.random.default_rng(0).random(200_000),
        }
    )
    preprocessor, _ = fitted(dataset(frame, "y"), encoding=encoding)
    assert preprocessor.width <= 100
    assert len(pickle.dumps(preprocessor)) < 3e6


def test_screening_finds_straight_curved_and_categorical_signals_among_noise():
    generator = np.random.default_rng(0)
    frame = (
        pd.DataFrame(generator.normal(size=(600, 500)))
        .add_prefix("x")
        .assign(flag=generator.choice(["a", "b"], 600, p=[0.9, 0.1]))
    )
    data = dataset(frame.assign(y=frame.x400 + frame.x499**2 + 3 * (frame.flag == "b")), "y")
    preprocessor, _ = fitted(data, screening="useful")
    names = {name for encoder in preprocessor.encoders for name in encoder.names(data.schema)}
    assert len(names) == 64
    assert {"x400", "x499", "flag = b"} <= names


def test_correlated_columns_are_removed():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(99, 3)), columns=["a", "b", "y"])
    assert (
        fitted(dataset(frame.assign(twin=-2 * frame.a), "y"), selection="correlation")[0].width == 2
    )


@given(st.datetimes(pd.Timestamp("1700"), pd.Timestamp("2200")))
def test_date_parts_follow_the_calendar(moment):
    moment = pd.Timestamp(moment).floor("h")
    assert calendar_parts(moment.timestamp(), np.floor)[1:5] == [
        moment.hour,
        moment.weekday(),
        moment.day,
        moment.month,
    ]
