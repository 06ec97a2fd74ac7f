"""Turns a model into a JSON tree beside its arrays, and back.

Numbers, strings and lists are themselves. Anything else is an object whose `is` names its form.
"""

import hashlib
import io
from typing import Any, Literal

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import KINDS_BY_CLASS, restore, stored_fields

Node = Any


class TreeWriter:
    """Encodes values as JSON nodes.

    `buffer` collects the arrays' bytes, and `foreign` the objects that are not ours.
    """

    def __init__(self) -> None:
        self.buffer = io.BytesIO()
        self.foreign: list[Any] = []
        self._spans: dict[bytes, list[int]] = {}

    def node(self, value: Any) -> Node:
        """The JSON form of `value`."""
        if isinstance(value, np.generic):  # first, since some are Python's floats or strings too
            return {"is": "scalar", "of": self._array(np.asarray(value))}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if type(value) is list:
            return [self.node(item) for item in value]
        if type(value) is tuple:
            return {"is": "tuple", "of": self.node(list(value))}
        if type(value) is dict and all(isinstance(key, str) for key in value):
            return {"is": "dict", "of": self._fields(value)}
        if type(value) is bytes:
            return {"is": "bytes", "span": self._span(value)}
        if type(value) is np.ndarray:
            return self._array(value)
        if kind := KINDS_BY_CLASS.get(type(value)):
            values = self._fields(stored_fields(value))
            return {"is": "part", "tag": kind.tag, "version": kind.version, "of": values}
        if getattr(value, "format", None) == "csr":
            arrays = self.node((value.data, value.indices, value.indptr))
            return {"is": "sparse", "of": arrays, "shape": list(value.shape)}
        self.foreign.append(value)
        return {"is": "foreign", "index": len(self.foreign) - 1}

    def _fields(self, values: dict[str, Any]) -> Node:
        return {name: self.node(value) for name, value in values.items()}

    def _array(self, array: Array) -> Node:
        shape = list(array.shape)
        if array.dtype.hasobject:
            return {"is": "objects", "of": self.node(list(array.flat)), "shape": shape}
        # The order is kept, since the last digits of a matrix product depend on it.
        order: Literal["C", "F"] = "F" if array.flags.fnc else "C"
        span = self._span(array.tobytes(order))
        return {
            "is": "array",
            "type": array.dtype.str,
            "shape": shape,
            "order": order,
            "span": span,
        }

    def _span(self, content: bytes) -> list[int]:
        # Many of an ensemble's members hold the same tables, which are written once.
        if (digest := hashlib.sha256(content).digest()) not in self._spans:
            start = self.buffer.tell()
            self._spans[digest] = [start, start + self.buffer.write(content)]
        return self._spans[digest]


class TreeReader:
    """Decodes the nodes that `TreeWriter` made.

    Makes only arrays, plain containers and tagged parts, so a file cannot name code to run.
    """

    def __init__(self, buffer: bytes, foreign: list[Any]) -> None:
        self._buffer, self._foreign = memoryview(buffer), foreign

    def value(self, node: Node) -> Any:
        """The inverse of `TreeWriter.node`."""
        if isinstance(node, list):
            return [self.value(item) for item in node]
        if not isinstance(node, dict):
            return node
        match node["is"]:
            case "array":
                flat = np.frombuffer(self._bytes(node), node["type"]).copy()
                return flat.reshape(node["shape"], order=node["order"])
            case "part":
                return restore(node["tag"], node["version"], self._fields(node["of"]))
            case "dict":
                return self._fields(node["of"])
            case "tuple":
                return tuple(self.value(node["of"]))
            case "scalar":
                return self.value(node["of"])[()]
            case "bytes":
                return bytes(self._bytes(node))
            case "objects":
                return np.fromiter(self.value(node["of"]), object).reshape(node["shape"])
            case "sparse":
                from scipy import sparse

                matrix = sparse.csr_array(self.value(node["of"]), tuple(node["shape"]))
                matrix.check_format()  # SciPy follows the indices without a check
                return matrix
            case "foreign":
                return self._foreign[node["index"]]
        raise LookupError(f"the form {node['is']!r} is unknown")

    def _fields(self, nodes: dict[str, Node]) -> dict[str, Any]:
        return {name: self.value(node) for name, node in nodes.items()}

    def _bytes(self, node: Node) -> memoryview:
        start, end = node["span"]
        return self._buffer[start:end]
