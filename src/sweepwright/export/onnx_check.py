"""Checks a graph against Python, on real rows and on awkward ones."""

from typing import Any

import numpy as np
import onnx

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.graph import NotConvertibleError, open_session
from sweepwright.data.columns import MISSING, CategoryColumn
from sweepwright.data.schema import Rows, Schema
from sweepwright.export.onnx_file import build_graph

TOLERANCE = 1e-4
ROWS_OF_EACH_KIND = 200
_WAY_OUT = "Export another trial with --trial, or use --format mlflow."


def checked_graph(
    model: Any, real_values: Array | None, interval: float = 0.9
) -> tuple[bytes, Any, float]:
    """The model's ONNX graph, a session on it, and its largest difference from Python.

    Raises `InputError` if the graph does not run, or differs by more than `TOLERANCE`.

    Parameters
    ----------
    real_values : encoded rows to draw the test rows from. With None, they are made up.
    interval : the level of a regression model's prediction interval.
    """
    try:
        graph = build_graph(model, interval)
        session = open_session(graph)
        if real_values is None and model.background:
            real_values = model.background.values
        rows = _trial_rows(model.schema, real_values, graph)
        names = [output.name for output in session.get_outputs()]
        theirs = dict(zip(names, session.run(None, model.schema.onnx_feed(rows)), strict=True))
    except InputError, NotConvertibleError:
        raise
    except Exception as error:  # the errors of protobuf and the runtime share no base class
        raise InputError(
            f"The model's ONNX graph does not run, or is over ONNX's limit of 2 GB "
            f"({str(error)[:200]}). {_WAY_OUT}"
        ) from error
    if model.task.has_classes:
        difference = np.abs(theirs["probabilities"] - model.outputs(rows)).max()
    else:
        ours = model.answer(rows, interval)
        # Near zero, a difference is measured against the target's range instead.
        least = 0.02 * (model.target.column.high - model.target.column.low)
        sizes = np.maximum(np.abs(ours["prediction"]), least)
        difference = np.max([np.abs(theirs[name][:, 0] - ours[name]) / sizes for name in ours])
    if not difference <= TOLERANCE:
        raise InputError(
            f"The ONNX graph differs from Python by {difference:.2g}, "
            f"over the limit of {TOLERANCE:g}, so it "
            f"is not used. {_WAY_OUT}"
        )
    return graph, session, float(difference)


def _trial_rows(schema: Schema, real_values: Array | None, graph: bytes) -> Rows:
    generator = np.random.default_rng(0)
    count = ROWS_OF_EACH_KIND
    if real_values is None:
        real_values = np.empty((count, len(schema.columns)))
        for index, column in enumerate(schema.columns):
            if isinstance(column, CategoryColumn):
                real_values[:, index] = generator.integers(column.unseen, size=count)
            else:
                evenly_spaced = np.linspace(column.low, column.high, count)
                real_values[:, index] = evenly_spaced[generator.permutation(count)]
    real = real_values[generator.integers(len(real_values), size=count)]
    with_missing = real_values[generator.integers(len(real_values), size=count)]
    unseen = real_values[generator.integers(len(real_values), size=count)]
    on_thresholds = real_values[generator.integers(len(real_values), size=count)]
    for index, column in enumerate(schema.columns):
        is_category = isinstance(column, CategoryColumn)
        with_missing[generator.random(count) < 0.3, index] = MISSING if is_category else np.nan
        if isinstance(column, CategoryColumn):
            unseen[generator.random(count) < 0.3, index] = column.unseen
    _put_on_thresholds(on_thresholds, schema, graph, generator)
    values = np.vstack([real, with_missing, unseen, on_thresholds])
    texts = {}
    for text in schema.texts:
        words = np.array([*text.lookup, "Never-seen!", "\n"], dtype=object)
        # The last word keeps a sentence from being a category's level.
        drawn = ([*generator.choice(words, generator.integers(30)), "\x01"] for _ in values)
        texts[text.name] = np.array([" ".join(sentence) for sentence in drawn], dtype=object)
    return schema.with_texts(values, texts)


def _put_on_thresholds(
    values: Array, schema: Schema, graph: bytes, generator: np.random.Generator
) -> None:
    """A tree's first inputs are the numeric columns. Each gets thresholds, and their neighbours."""
    indices, splits = schema.indices("numeric"), list[tuple[int, float]]()
    for node in onnx.load_from_string(graph).graph.node:
        if node.op_type.startswith("TreeEnsemble"):
            lists = {attribute.name: attribute for attribute in node.attribute}
            splits += zip(
                lists["nodes_featureids"].ints[:500],
                lists["nodes_values"].floats[:500],
                strict=True,
            )
    for feature, index in enumerate(indices):
        column: Any = schema.columns[index]
        if thresholds := [t for f, t in splits if f == feature and column.low <= t <= column.high]:
            chosen = generator.choice(thresholds, len(values)).astype(np.float32)
            directions = generator.integers(-1, 2, len(values)).astype(np.float32)
            nudged = np.nextafter(chosen, chosen + directions)
            values[:, index] = np.where(np.isin(nudged, column.markers), np.nan, nudged)
