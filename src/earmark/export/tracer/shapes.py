"""NumPy's functions that rearrange an array, or make a new one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from earmark import traceable
from earmark.export.tracer.tensor import Tensor, alike, first_tensor, lowers


@lowers(np.reshape)
def _reshape(values: Tensor, shape: Sequence[int]) -> Tensor:
    if None not in (sizes := values.type.shape):
        shape = np.empty(math.prod(values.shape), bool).reshape(shape).shape
    return values if tuple(shape) == sizes else values.apply("Reshape", np.array(shape, np.int64))


@lowers(np.swapaxes)
def _swapaxes(values: Tensor, one: int, other: int) -> Tensor:
    order = list(range(values.ndim))
    order[one], order[other] = order[other], order[one]
    return values.apply("Transpose", perm=order)


@lowers(np.concatenate)
def _concatenate(parts: Sequence[Any], axis: int = 0, dtype: DTypeLike = np.bool_) -> Tensor:
    first, *others = [part for part in alike(*parts, least=dtype) if part.type.shape[axis] != 0]
    return first.apply("Concat", *others, axis=axis) if others else first


@lowers(np.repeat)
def _repeat(values: Tensor, repeats: int, axis: int) -> Any:
    return values if repeats == 1 else np.take(values, np.arange(values.shape[axis]).repeat(repeats), axis)


@lowers(traceable.arange)
def _arange(start: Any, stop: Any) -> Tensor:
    first, last = alike(start, stop)
    return first.apply("Range", last, 1)


@lowers(traceable.vector)
def _vector(*numbers: Any) -> Any:
    return np.concatenate([first_tensor(*numbers).lift(each)[None] for each in numbers])


lowers(np.ravel)(lambda values: values if values.ndim == 1 else values.reshape(-1))
lowers(np.transpose)(lambda values: values.apply("Transpose"))
lowers(np.atleast_2d)(lambda values: values[(None,) * (2 - values.ndim)])
lowers(np.column_stack)(lambda parts: np.concatenate([each[:, None] if each.ndim == 1 else each for each in parts], 1))
lowers(np.flatnonzero)(lambda values: values.apply("NonZero")[0])
