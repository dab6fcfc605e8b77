"""Reading and writing parts of an array."""

import math
from typing import Any

import numpy as np

from earmark import traceable
from earmark.export.tracer.tensor import Tensor, first_tensor, lowers

_END = np.iinfo(np.int64).max


def _is_mask(index: Any) -> bool:
    return getattr(index, "dtype", None) == np.bool_


@lowers(np.take, traceable.look_up)
def _take(values: Any, index: Any, axis: int = 0) -> Tensor:
    return first_tensor(values, index).lift(values).apply("Gather", index, axis=axis)


def _sliced(values: Tensor, axis: int, part: slice) -> Tensor:
    if part.step is not None:
        raise TypeError("A slice with a step cannot be traced yet.")
    ends = 0 if part.start is None else part.start, _END if part.stop is None else part.stop
    shape, size = list(values.type.shape), values.type.shape[axis]
    is_known = size is not None and not any(isinstance(each, Tensor) for each in ends)
    shape[axis] = len(range(size or 0)[part]) if is_known else None
    if (part.start is None and part.stop is None) or (is_known and shape[axis] == size):
        return values
    inputs = [values.lift(each).name for each in (values, *map(traceable.vector, ends), [axis])]
    return Tensor(values.graph, *values.graph.add_typed("Slice", inputs, [values.type._replace(shape=tuple(shape))]))


@lowers(np.ndarray.__getitem__)
def _read(values: Tensor, key: Any) -> Tensor:
    """A key may have one array. It comes out where it stands, even if NumPy would put it first."""
    parts, axis = list(key) if isinstance(key, tuple) else [key], 0
    if sum(getattr(part, "ndim", 0) > 0 for part in parts) > 1:
        raise TypeError("An index with several arrays cannot be traced yet.")
    skipped = values.ndim - sum(part is not None and part is not ... for part in parts)
    values = Tensor(values.graph, values.name)  # a write to this would be lost, and so is refused
    for part in parts:
        if part is ...:
            axis += skipped
        elif part is None:
            values, axis = values.apply("Unsqueeze", [axis]), axis + 1
        elif isinstance(part, slice):
            values, axis = _sliced(values, axis, part), axis + 1
        elif _is_mask(part):
            values, axis = _take(values, np.flatnonzero(part), axis), axis + 1
        else:
            values, axis = _take(values, part, axis), axis + getattr(part, "ndim", 0)
    return values


@lowers(np.ndarray.__setitem__)
def _write(target: Tensor, key: Any, values: Any) -> None:
    """The key is a mask for one number, or else its tensors are single places that count from the start."""
    if not any(target is each for each in target.graph.writable):
        raise TypeError("Only the arrays of a scan's state can be written to while tracing.")
    if _is_mask(key):
        written = np.where(key, target.lift(values, target.dtype), target)
    else:
        parts, shape = key if isinstance(key, tuple) else (key,), target.shape
        fixed = np.arange(math.prod(shape)).reshape(shape)[
            tuple(0 if isinstance(each, Tensor) else each for each in parts)
        ]
        places, values = np.ravel(fixed), target.lift(values, target.dtype)
        for axis, part in enumerate(parts):
            places = places + part * math.prod(shape[axis + 1 :]) if isinstance(part, Tensor) else places
        if values.type.shape != fixed.shape:
            values = values.apply("Expand", np.array(fixed.shape))
        written = target.ravel().apply("ScatterElements", places, values.ravel()).reshape(*shape)
    target.name = target.lift(written).name
