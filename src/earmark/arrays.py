"""The arrays that every layer passes around."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]


def for_kernels(values: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """A contiguous, writable array, copied only if need be. Any other kind would compile each kernel again."""
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.writeable and array.flags.aligned else array.copy()


def pick[Item](items: Sequence[Item] | Array, rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def logarithm(values: Floats) -> Floats:
    """The natural logarithm, with -inf for zero and no warning about it."""
    (logs := np.empty(values.shape)).fill(-np.inf)  # in a third of the time of `np.full`
    return np.log(values, logs, where=values > 0.0)


def normalised(weights: Array) -> Floats:
    """Scaled so that the last axis sums to one."""
    rows: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return rows


def bounds_of(lengths: Ints | list[int]) -> Ints:
    """Where parts of these lengths start when they lie end to end and, last, their total."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def spans(length: int, size: int) -> list[slice]:
    """Equal slices of `range(length)`, none longer than `size`."""
    count = -(-length // size)
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]
