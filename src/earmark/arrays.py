"""The arrays that every layer passes around."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Item = TypeVar("Item")
Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]


def for_kernels(values: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """A contiguous, writable array, copied only if need be. Any other kind would compile each kernel again."""
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.writeable and array.flags.aligned else array.copy()


def pick(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]
