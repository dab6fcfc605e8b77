"""An ONNX graph under construction. Its values are known by name."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from earmark.arrays import Array

OPSET, _IR_VERSION = 18, 8  # of 2023, which the runtimes of phones and browsers have caught up with
_LARGE = 1 << 15  # numbers in a constant


class Type(NamedTuple):
    """A size of None is known only when the graph runs."""

    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]

    def proto(self) -> onnx.TypeProto:
        return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(self.dtype), self.shape)

    @staticmethod
    def of(proto: onnx.TypeProto) -> Type:
        shape = tuple(each.dim_value if each.HasField("dim_value") else None for each in proto.tensor_type.shape.dim)
        return Type(helper.tensor_dtype_to_np_dtype(proto.tensor_type.elem_type), shape)


class Graph:
    def __init__(self) -> None:
        self.types, self._numbers = dict[str, Type](), itertools.count()
        self.writable = list[Any]()  # the tensors that may be written to at present
        self._nodes = list[onnx.NodeProto]()  # of the innermost body
        self._preamble = list[onnx.NodeProto]()  # those that unpack constants
        self._constants, self._names_of_constants = dict[str, onnx.TensorProto](), dict[object, str]()

    def declare(self, own: Type, name: str | None = None) -> str:
        self.types[name := name or f"v{next(self._numbers)}"] = own
        return name

    def add(self, operator: str, inputs: Sequence[str], outputs: int = 1, **attributes: Any) -> list[str]:
        """A node whose outputs' types follow from its inputs."""
        node = helper.make_node(operator, inputs, [f"v{next(self._numbers)}" for _ in range(outputs)], **attributes)
        types = {name: self.types[name].proto() for name in inputs}
        shapes = {name: own for name in inputs if (own := self._constants.get(name)) and own.data_type == own.INT64}
        found = onnx.shape_inference.infer_node_outputs(onnx.defs.get_schema(operator, OPSET), node, types, shapes)
        self._nodes.append(node)
        return [self.declare(Type.of(found[name]), name) for name in node.output]

    def add_typed(self, operator: str, inputs: Sequence[str], outputs: Sequence[Type], **attributes: Any) -> list[str]:
        self._nodes.append(helper.make_node(operator, inputs, names := list(map(self.declare, outputs)), **attributes))
        return names

    def constant(self, values: Array) -> str:
        """It is stored once, however often it is used."""
        if (key := (values.dtype, values.shape, values.tobytes())) not in self._names_of_constants:
            with self.body(self._preamble):
                self._names_of_constants[key] = self._compact(values) if values.size >= _LARGE else self._stored(values)
        return self._names_of_constants[key]

    def _stored(self, values: Array) -> str:
        name = self.declare(Type(values.dtype, values.shape))
        self._constants[name] = numpy_helper.from_array(values, name)
        return name

    def _compact(self, values: Array) -> str:
        """Zeros take no room, and floats take 16 bits. A runtime unpacks them when it loads the graph."""
        if values.dtype != np.float32:
            return self._stored(values)
        if not (step := abs(values).max() / np.iinfo(np.int16).max):
            return self.add("ConstantOfShape", [self.constant(np.array(values.shape))])[0]
        codes = self.add("Cast", [self._stored(np.rint(values / step).astype(np.int16))], to=onnx.TensorProto.FLOAT)
        return self.add("Mul", [*codes, self.constant(np.array(step))])[0]

    @contextmanager
    def body(self, nodes: list[onnx.NodeProto]) -> Iterator[None]:
        """Within this, nodes go into the given list, for a branch or a loop."""
        outer, self._nodes = self._nodes, nodes
        yield
        self._nodes = outer

    def closed(self, nodes: list[onnx.NodeProto], inputs: Sequence[str], outputs: Sequence[str]) -> onnx.GraphProto:
        """A body as a graph. ONNX wants each of its outputs to be made inside it, and to have a name of its own."""
        with self.body(nodes):
            made, names = {name for node in nodes for name in node.output}, list[str]()
            for name in outputs:
                names += [name] if name in made and name not in names else self.add("Identity", [name])
        return self._proto(f"body{next(self._numbers)}", nodes, inputs, names)

    def model(self, name: str, inputs: Sequence[str], outputs: Mapping[str, str]) -> onnx.ModelProto:
        for public, own in outputs.items():
            self._nodes.append(helper.make_node("Identity", [own], [self.declare(self.types[own], public)]))
        graph = self._proto(name, self._preamble + self._nodes, inputs, list(outputs))
        used = {name for node in graph.node for name in _read_by(node)}
        graph.initializer.extend(own for name, own in self._constants.items() if name in used)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=_IR_VERSION)

    def _proto(
        self, name: str, nodes: Sequence[onnx.NodeProto], inputs: Sequence[str], outputs: Sequence[str]
    ) -> onnx.GraphProto:
        """With only the nodes that the outputs need."""
        needed, kept = set(outputs), list[onnx.NodeProto]()
        for node in reversed(nodes):
            if needed.intersection(node.output):
                needed.update(_read_by(node))
                kept.append(node)
        ends = ([helper.make_value_info(each, self.types[each].proto()) for each in own] for own in (inputs, outputs))
        return helper.make_graph(kept[::-1], name, *ends)  # type: ignore[arg-type]


def _read_by(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _read_by(inner)
