"""Builds ONNX graphs with ordinary arithmetic, so that a step's graph reads like its NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

ML = "ai.onnx.ml"
# ONNX Runtime's own operators. Only a graph that reads text uses one.
RUNTIME = "com.microsoft"
OPSETS = {"": 20, ML: 3, RUNTIME: 1}
IR_VERSION = 9


class NotConvertibleError(Exception):
    """The named part of a model has no ONNX form."""


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. Python floats beside it are doubles, and Python integers int64."""

    graph: Graph
    name: str

    def op(self, kind: str, *others: Any, **attributes: Any) -> Tensor:
        """Applies the ONNX operator `kind`, with this as its first input."""
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: Any) -> Tensor:
        return self.op("Add", other)

    def __sub__(self, other: Any) -> Tensor:
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> Tensor:
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> Tensor:
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> Tensor:
        return self.op("MatMul", other)

    def __mod__(self, other: Any) -> Tensor:
        return self.op("Mod", other)

    def __getitem__(self, part: slice) -> Tensor:
        return self.op("Slice", [part.start or 0], [part.stop or 2**62], [0])

    def flat(self) -> Tensor:
        """All the values in one dimension."""
        return self.op("Reshape", [-1])

    def nonzero(self) -> Tensor:
        """The indices at which a vector is true."""
        return self.op("NonZero").flat()

    def each(self, body: Callable[[Tensor], Tensor], dtype: Any, width: int) -> Tensor:
        """A row of `width` for each value of a vector, which `body` gets as a vector of one.

        Splitting a whole batch of strings would pad each to the longest.
        """
        return self.graph.loop(self, body, dtype, width)

    def astype(self, dtype: Any) -> Tensor:
        """Casts to a NumPy type."""
        return self.op("Cast", to=_element_type(dtype))

    def columns(self, positions: Any) -> Tensor:
        """The columns at these indices."""
        return self.op("Gather", np.asarray(positions, dtype=np.int64), axis=1)

    def clip(self, low: float, high: float) -> Tensor:
        """Limits the values to the range from `low` to `high`."""
        return self.op("Clip", float(low), float(high))

    def sum(self, axis: int = 1, keepdims: bool = True) -> Tensor:
        """Sums along an axis, which by default is kept, unlike in NumPy."""
        return self.op("ReduceSum", [axis], keepdims=int(keepdims))

    def where(self, then: Any, otherwise: Any) -> Tensor:
        """`then` where this is true, and `otherwise` elsewhere."""
        return self.op("Where", then, otherwise)

    def lookup(self, keys: Sequence[Any], values: Sequence[int], default: int) -> Tensor:
        """Maps strings or integers to integers."""
        if not len(keys):
            raise ValueError("a lookup needs a key")
        named = "keys_strings" if isinstance(keys[0], str) else "keys_int64s"
        table = {named: list(keys), "values_int64s": list(values), "default_int64": default}
        return self.op("LabelEncoder", domain=ML, **table)


class Graph:
    """An ONNX graph that is being built."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self._names = 0
        self._domains = {"", ML}
        self._deferred: list[tuple[int, str, Callable[[], Tensor]]] = []

    def input(self, name: str, dtype: Any) -> Tensor:
        """Declares an input of one column, and returns it."""
        self.inputs.append(_declared(name, dtype, ["N", 1]))
        return Tensor(self, name)

    def output(self, name: str, value: Tensor, dtype: Any, width: int = 1) -> None:
        """Declares `value` as an output of `width` columns."""
        self._add("Identity", [value.name], [name])
        self.outputs.append(_declared(name, dtype, ["N", width]))

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Tensor:
        """Adds a node of the ONNX operator `kind`, and returns its one output."""
        return self.op_with_outputs(kind, 1, *inputs, **attributes)[0]

    def op_with_outputs(
        self, kind: str, count: int, *inputs: Any, **attributes: Any
    ) -> list[Tensor]:
        """Adds a node of the ONNX operator `kind`, and returns its `count` outputs."""
        outputs = [self._new_name() for _ in range(count)]
        self._add(kind, [self.tensor(value).name for value in inputs], outputs, **attributes)
        return [Tensor(self, name) for name in outputs]

    def tensor(self, value: Any) -> Tensor:
        """`value` itself if it is a tensor, and otherwise a new constant that holds it."""
        from onnx import numpy_helper

        if isinstance(value, Tensor):
            return value
        name = self._new_name()
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return Tensor(self, name)

    def side_by_side(self, parts: Sequence[Tensor]) -> Tensor:
        """Joins tensors along their second axis."""
        return parts[0] if len(parts) == 1 else self.op("Concat", *parts, axis=1)

    def loop(
        self, vector: Tensor, body: Callable[[Tensor], Tensor], dtype: Any, width: int
    ) -> Tensor:
        """See `Tensor.each`."""
        from onnx import helper

        turn, goes_on, went_on = (self._new_name() for _ in range(3))
        outer, self.nodes = self.nodes, []
        self._add("Identity", [goes_on], [went_on])
        row = body(vector.op("Gather", Tensor(self, turn)).flat())
        inputs = [_declared(turn, np.int64, []), _declared(goes_on, bool, [])]
        outputs = [_declared(went_on, bool, []), _declared(row.name, dtype, [width])]
        inner = helper.make_graph(self.nodes, self._new_name(), inputs, outputs)
        self.nodes = outer
        return self.op("Loop", vector.op("Size"), True, body=inner)

    def deferred(self, build: Callable[[], Tensor]) -> Tensor:
        """The value that `build` gives. It is called last, when all of its uses are known."""
        self._deferred.append((len(self.nodes), name := self._new_name(), build))
        return Tensor(self, name)

    def embed(self, model: Any, x: Tensor) -> list[Tensor]:
        """Copies in a one-input model that a library's converter made, and returns its outputs."""
        from onnx import compose

        graph = compose.add_prefix_graph(model.graph, self._new_name() + "/")
        self._add("Identity", [x.name], [graph.input[0].name])
        self.nodes.extend(graph.node)
        self.constants.extend(graph.initializer)
        return [Tensor(self, output.name) for output in graph.output]

    def model(self, metadata: dict[str, str]) -> Any:
        """The finished ONNX model, with `metadata` as its properties."""
        from onnx import helper

        while self._deferred:
            position, name, build = self._deferred.pop()
            self.nodes, later = self.nodes[:position], self.nodes[position:]
            self._add("Identity", [build().name], [name])
            self.nodes += later
        graph = helper.make_graph(
            self.nodes, "sweepwright", self.inputs, self.outputs, self.constants
        )
        opsets = [helper.make_opsetid(domain, OPSETS[domain]) for domain in sorted(self._domains)]
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="sweepwright"
        )
        helper.set_model_props(model, metadata)
        return model

    def _add(self, kind: str, inputs: list[str], outputs: list[str], **attributes: Any) -> None:
        from onnx import helper

        # `make_node` checks the type of each element of a list, which is slow for a million.
        lists = {name: value for name, value in attributes.items() if isinstance(value, np.ndarray)}
        plain = {name: value for name, value in attributes.items() if name not in lists}
        node = helper.make_node(kind, inputs, outputs, **plain)
        for name, array in lists.items():
            attribute = node.attribute.add(name=name)
            field = {"f": "floats", "S": "strings"}.get(array.dtype.kind, "ints")
            attribute.type = getattr(attribute, field.upper())
            getattr(attribute, field).extend(array.tolist())
        self.nodes.append(node)
        self._domains.add(node.domain)

    def _new_name(self) -> str:
        self._names += 1
        return f"sweepwright/{self._names}"


def open_session(graph: bytes | str) -> Any:
    """A single-threaded ONNX Runtime session on a serialised graph, or on a file's path."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1  # spinning threads would take the core that serves HTTP
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _element_type(dtype: Any) -> int:
    from onnx import helper

    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _declared(name: str, dtype: Any, shape: list[Any]) -> Any:
    from onnx import helper

    return helper.make_tensor_value_info(name, _element_type(dtype), shape)
