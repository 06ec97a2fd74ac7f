"""A whole model as one ONNX graph, and a model that predicts through such a graph."""

import base64
import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from sweepwright import __version__
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.graph import Graph, open_session
from sweepwright.core.storable import stored_fields
from sweepwright.data.columns import CategoryColumn
from sweepwright.data.schema import Rows, Schema
from sweepwright.data.units import in_words
from sweepwright.store import archive

READER_KEY = "sweepwright.reader"
MOST_LISTED_LEVELS = 1000


def build_graph(model: Any, interval: float) -> bytes:
    """The whole model as a serialised ONNX graph, with its schema in the metadata.

    Raises `NotConvertibleError` for a part that has no ONNX form.
    """
    if not model.onnx_outputs:
        raise InputError(
            f"A {model.task} model has no ONNX form. Use --format mlflow or skops, "
            "or `sweepwright serve`."
        )
    names = (column.name for column in model.schema.inputs)
    if clash := next((name for name in names if name in model.onnx_outputs), None):
        raise InputError(
            f"The column {clash!r} has the name of an ONNX output. Rename it and tune again, "
            "or use --format mlflow."
        )
    graph = Graph()
    model.to_onnx(graph, interval)
    with tempfile.TemporaryDirectory() as folder:
        # What reads raw cells, so that `predict` and `serve` can use the file as they do any model.
        reader = Path(folder) / "reader.skops"
        archive.dump(model.with_engine(None), reader)
        metadata = {READER_KEY: base64.b64encode(reader.read_bytes()).decode()}
    description: dict[str, Any] = {
        "format": archive.FORMAT_VERSION,
        "sweepwright": __version__,
        "task": model.task_name,
        "target": model.target.name,
        "columns": [_described(column) for column in model.schema.inputs],
    }
    if model.task.has_classes:
        description["classes"] = model.target.labels
    else:
        description["interval"] = interval
    metadata["sweepwright.schema"] = json.dumps(description, ensure_ascii=False)
    return graph.model(metadata).SerializeToString()


class _GraphSchema(Schema):
    """A graph counts a text's terms itself."""

    def term_counts(self, raw_texts: tuple[Array, ...]) -> tuple[()]:
        return ()


class _Runtime:
    """Stands in for an `Ensemble`."""

    def __init__(self, session: Any, schema: Schema, output: str) -> None:
        self._session, self._schema, self._output = session, schema, [output]

    def predict(self, rows: Rows) -> Array:
        return self._session.run(self._output, self._schema.onnx_feed(rows))[0]


def through_runtime(model: Any, session: Any) -> Any:
    """The model, predicting through a session on its graph."""
    output = "probabilities" if model.task.has_classes else "prediction"
    schema = _GraphSchema(**stored_fields(model.schema))
    return replace(model.with_engine(_Runtime(session, schema, output)), schema=schema)


def is_through_runtime(model: Any) -> bool:
    """Whether the model predicts through ONNX Runtime."""
    return isinstance(getattr(model, "ensemble", None), _Runtime)


def load_onnx(path: Path) -> Any:
    """Loads an exported ONNX file as a model that predicts through ONNX Runtime."""
    try:
        session = open_session(str(path))
        packed = base64.b64decode(session.get_modelmeta().custom_metadata_map[READER_KEY])
    except Exception as error:  # the runtime's errors share no base class
        raise InputError(
            f"{path} is not an ONNX file from Sweepwright, or is damaged. Export it again."
        ) from error
    with tempfile.TemporaryDirectory() as folder:
        reader = Path(folder) / path.name
        reader.write_bytes(packed)
        return through_runtime(archive.load(reader), session)


def _described(column: Any) -> dict[str, Any]:
    is_number = column.kind in ("numeric", "datetime")
    entry = {"name": column.name, "kind": column.kind, "type": "double" if is_number else "string"}
    if isinstance(column, CategoryColumn):
        entry["levels"] = column.levels[:MOST_LISTED_LEVELS]
    elif is_number and (unit := in_words(column.unit).strip()):
        entry["unit"] = unit
    return entry
