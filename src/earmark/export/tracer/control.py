"""Branches and loops."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnx

from earmark import traceable
from earmark.export.tracer.graph import Type
from earmark.export.tracer.tensor import Tensor, lowers


def leaves(tree: Any) -> Iterator[Any]:
    """The arrays and numbers in nested tuples."""
    if isinstance(tree, tuple):
        for part in tree:
            yield from leaves(part)
    elif tree is not None:
        yield tree


def rebuilt(like: Any, new_leaves: Iterator[Any]) -> Any:
    """The inverse of `leaves`."""
    if not isinstance(like, tuple):
        return None if like is None else next(new_leaves)
    parts = [rebuilt(part, new_leaves) for part in like]
    return like._make(parts) if hasattr(like, "_make") else tuple(parts)


@lowers(traceable.choose)
def _choose(condition: Any, then: Any, otherwise: Any) -> Any:
    pairs = zip(leaves(then), leaves(otherwise), strict=True)
    return rebuilt(then, (one if one is other else np.where(condition, one, other) for one, other in pairs))


class _Arm:
    """One side of a branch. Its `values` are its result's and then the writable tensors'. Its writes are undone."""

    def __init__(self, condition: Tensor, function: Callable[[], Any]) -> None:
        self.nodes, graph = list[onnx.NodeProto](), condition.graph
        before = [each.name for each in graph.writable]
        with graph.body(self.nodes):
            self.result = function()
        self.values = [*leaves(self.result), *(Tensor(graph, each.name) for each in graph.writable)]
        for each, name in zip(graph.writable, before, strict=True):
            each.name = name


@lowers(traceable.branch)
def _branch(condition: Tensor, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    graph, arms = condition.graph, (_Arm(condition, then), _Arm(condition, otherwise))
    values = list(arms[0].values)
    pairs = {at: pair for at, pair in enumerate(zip(values, arms[1].values, strict=True)) if not _are_same(*pair)}
    bodies = []
    for side, arm in enumerate(arms):
        with graph.body(arm.nodes):
            outputs = [condition.lift(pair[side]) for pair in pairs.values()]
        bodies.append(graph.closed(arm.nodes, [], [each.name for each in outputs]))
    types = [each.type for each in outputs]
    names = graph.add_typed("If", [condition.name], types, then_branch=bodies[0], else_branch=bodies[1])
    for at, name in zip(pairs, names, strict=True):
        values[at] = Tensor(graph, name)
    result = rebuilt(arms[0].result, rest := iter(values))
    for each, value in zip(graph.writable, rest, strict=True):
        each.name = value.name
    return result


def _are_same(one: Any, other: Any) -> bool:
    return one is other or (isinstance(one, Tensor) and isinstance(other, Tensor) and one.name == other.name)


def scan(
    step: Callable[[Any, Any], tuple[Any, Any]], first: Any, rows: Any, backwards: bool = False
) -> tuple[Any, Any]:
    """`step` takes a state and a row, and gives the next state and an output. Return the last state, and all outputs.

    Each of those may be nested tuples. The arrays of a step's state are the only ones that it can write to.
    """
    some = next(leaves(rows))
    graph, nodes, carried = some.graph, list[onnx.NodeProto](), list(map(some.lift, leaves(first)))
    state = [Tensor(graph, graph.declare(each.type)) for each in carried]
    row = [Tensor(graph, graph.declare(Type(each.dtype, each.type.shape[1:]))) for each in leaves(rows)]
    inputs, outer, graph.writable = (
        [each.name for each in state + row],
        graph.writable,
        [each for each in state if each.ndim],
    )
    with graph.body(nodes):
        results = step(rebuilt(first, iter(state)), rebuilt(rows, iter(row)))
    graph.writable, outputs = outer, list(leaves(results[1]))
    names = graph.add_typed(
        "Scan",
        [each.name for each in (*carried, *leaves(rows))],
        [*(each.type for each in carried), *(Type(each.dtype, (None, *each.type.shape)) for each in outputs)],
        body=graph.closed(nodes, inputs, [each.name for each in leaves(results)]),
        num_scan_inputs=len(row),
        **{"scan_input_directions": [1] * len(row), "scan_output_directions": [1] * len(outputs)} if backwards else {},
    )
    return rebuilt(results, (Tensor(graph, name) for name in names))  # type: ignore[no-any-return]
