"""What NumPy lacks for code that both runs in Python and is traced into a graph, as the listener is.

Such code calls NumPy as usual, but its arrays may be `Traced`, and then it cannot see their values. So it has `branch`
in place of `if`, never converts an array with `float`, `int` or `np.asarray`, and writes only to the arrays of its
state. A slice whose size depends on the sound must never be empty: in a browser, ONNX Runtime leaves the product of
empty arrays unwritten. `earmark.export` says what each primitive is in a graph.
"""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, cast

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.compiler import in_kernels, kernel


class Traced:
    """An array whose values are not known yet. It takes part in NumPy's protocol for overriding functions."""

    __array_function__: Callable[..., Any]


def primitive[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that is not traced, but is replaced as NumPy's own are. Its arguments go by position."""

    @wraps(function)
    def dispatch(*arguments: Any) -> Any:
        for each in arguments:
            if isinstance(each, Traced):
                return each.__array_function__(dispatch, (), arguments, {})
        return function(*arguments)

    return cast(Function, dispatch)


@primitive
def branch[Result](condition: bool | np.bool_, then: Callable[[], Result], otherwise: Callable[[], Result]) -> Result:
    """Both must give the same structure of tuples, arrays and numbers."""
    return then() if condition else otherwise()


def both(condition: bool | np.bool_, other: Callable[[], bool | np.bool_]) -> bool | np.bool_:
    """`condition and other()`."""
    return branch(condition, other, lambda: np.False_)


def either(condition: bool | np.bool_, other: Callable[[], bool | np.bool_]) -> bool | np.bool_:
    """`condition or other()`."""
    return branch(condition, lambda: np.True_, other)


@in_kernels()
@primitive
def choose[Value](condition: bool | np.bool_, then: Value, otherwise: Value) -> Value:
    """As `branch`, between numbers or tuples of them that cost nothing to make."""
    return then if condition else otherwise


@in_kernels(lambda table, index: table[index])
@primitive
def look_up(table: Array, index: int | Ints, axis: int = 0) -> Any:
    """NumPy cannot index one of its own arrays with a traced one."""
    return table.take(index, axis)


@primitive
def arange(start: int, stop: int) -> Ints:
    return np.arange(start, stop)


@primitive
def vector(*numbers: Any) -> Array:
    return np.array(numbers)


def traceable_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is traced from its own source. Its first argument says whether it is."""
    compiled = kernel(function)
    return cast(Function, lambda *given: (function if isinstance(given[0], Traced) else compiled)(*given))


@in_kernels(lambda count: range(count - 1, -1, -1))
def together(count: int) -> Iterable[Any]:
    """A kernel's loop, from the last index down, in which none needs what another writes. Traced, all go at once."""
    return [np.arange(count)]


@in_kernels()
@primitive
def best_of(scores: Floats, members: Ints, bounds: Ints, group: int) -> int:
    """The first of `members[bounds[group] : bounds[group + 1]]` that has the highest of their `scores`."""
    best = members[bounds[group]]
    for at in range(bounds[group] + 1, bounds[group + 1]):
        best = members[at] if scores[members[at]] > scores[best] else best
    return best  # type: ignore[no-any-return]
