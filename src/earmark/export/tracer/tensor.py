"""The stand-in for an array."""

from collections.abc import Callable, Iterator
from functools import partialmethod
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike
from onnx import helper

from earmark.export.tracer.graph import Graph, Type
from earmark.traceable import Traced

_LOWERINGS = dict[object, Callable[..., Any]]()


def lowers[Lowering: Callable[..., Any]](*functions: object) -> Callable[[Lowering], Lowering]:
    """Say what some NumPy functions or primitives do when they are given a tensor."""

    def register(lowering: Lowering) -> Lowering:
        _LOWERINGS.update(dict.fromkeys(functions, lowering))
        return lowering

    return register


def graph_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    return np.dtype({"b": np.bool_, "i": np.int64, "f": np.float32}[np.dtype(dtype).kind])


class Tensor(Traced, NDArrayOperatorsMixin):
    """A value of a `graph`. Writing to one of its `writable` tensors gives that a new `name`. There are no views."""

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    @property
    def type(self) -> Type:
        return self.graph.types[self.name]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.type.dtype

    @property
    def ndim(self) -> int:
        return len(self.type.shape)

    @property
    def shape(self) -> tuple[Any, ...]:
        """A size that is not known yet is a tensor."""
        return tuple(self.apply("Shape")[axis] if size is None else size for axis, size in enumerate(self.type.shape))

    def apply(self, operator: str, *others: Any, **attributes: Any) -> Tensor:
        """An ONNX operator, of which this is the first input."""
        names = [self.name, *(self.lift(each).name for each in others)]
        return Tensor(self.graph, self.graph.add(operator, names, **attributes)[0])

    def lift(self, value: Any, dtype: DTypeLike | None = None) -> Tensor:
        """Any array or number, as a tensor of the same graph."""
        if isinstance(value, Tensor):
            return value if dtype is None else value.astype(dtype)
        own = graph_dtype(np.asarray(value).dtype if dtype is None else dtype)
        return Tensor(self.graph, self.graph.constant(np.asarray(value, own)))

    def astype(self, dtype: DTypeLike) -> Tensor:
        own = graph_dtype(dtype)
        return (
            Tensor(self.graph, self.name)
            if own == self.dtype
            else self.apply("Cast", to=helper.np_dtype_to_tensor_dtype(own))
        )

    def reshape(self, *shape: int) -> Any:
        return self._call(np.reshape, shape)

    def item(self) -> Tensor:
        return self

    def tolist(self) -> list[Tensor]:
        return list(self)

    def __len__(self) -> int:
        if (size := self.type.shape[0]) is None:
            raise TypeError("This length is not known while tracing. Use shape[0].")
        return size

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __bool__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("A traced value cannot be looked at. See earmark.traceable.")

    __array__ = __bool__

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function not in _LOWERINGS:
            raise TypeError(f"{function.__name__} cannot be traced yet.")
        return _LOWERINGS[function](*arguments, **options)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, out: Any = None, **options: Any) -> Any:
        """`a += b` comes with `out`, and makes a new `a`."""
        return self.__array_function__(
            ufunc if method == "__call__" else getattr(ufunc, method), (), arguments, options
        )

    def _call(self, function: Any, *arguments: Any, **options: Any) -> Any:
        return self.__array_function__(function, (), (self, *arguments), options)

    def __getitem__(self, key: Any) -> Any:
        return self._call(np.ndarray.__getitem__, key)

    def __setitem__(self, key: Any, values: Any) -> None:
        self._call(np.ndarray.__setitem__, key, values)

    any, argmax, cumsum = (
        partialmethod(_call, np.any),
        partialmethod(_call, np.argmax),
        partialmethod(_call, np.cumsum),
    )
    max, min = partialmethod(_call, np.max), partialmethod(_call, np.min)
    mean, sum = partialmethod(_call, np.mean), partialmethod(_call, np.sum)
    ravel, repeat = partialmethod(_call, np.ravel), partialmethod(_call, np.repeat)
    swapaxes, T = partialmethod(_call, np.swapaxes), property(np.transpose)


def first_tensor(*values: Any) -> Tensor:
    return next(each for each in values if isinstance(each, Tensor))


def alike(*values: Any, least: DTypeLike = np.bool_) -> list[Tensor]:
    """As tensors of one type, which can hold them all and the `least` too."""
    dtypes = (each.dtype if isinstance(each, Tensor) else np.asarray(each).dtype for each in values)
    dtype, some = np.result_type(least, *dtypes), first_tensor(*values)
    return [some.lift(each, dtype) for each in values]
