"""NumPy's elementwise functions, products and reductions."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from earmark.export.tracer.tensor import Tensor, alike, first_tensor, lowers

# By the least type that each computes in.
_OPERATORS: dict[DTypeLike, dict[object, str]] = {
    np.bool_: {np.bitwise_and: "And", np.bitwise_or: "Or", np.invert: "Not", np.logical_not: "Not", np.equal: "Equal"},
    np.int64: {
        np.add: "Add",
        np.subtract: "Sub",
        np.multiply: "Mul",
        np.remainder: "Mod",
        np.negative: "Neg",
        np.less: "Less",
        np.less_equal: "LessOrEqual",
        np.greater: "Greater",
        np.greater_equal: "GreaterOrEqual",
        np.maximum: "Max",
        np.minimum: "Min",
        np.absolute: "Abs",
    },
    np.float32: {
        np.divide: "Div",
        np.matmul: "MatMul",
        np.sqrt: "Sqrt",
        np.exp: "Exp",
        np.log: "Log",
        np.tanh: "Tanh",
        np.cos: "Cos",
        np.sin: "Sin",
    },
}


def _elementwise(operator: str, least: DTypeLike, *operands: Any, dtype: DTypeLike | None = None) -> Tensor:
    first, *others = alike(*operands, least=least if dtype is None else dtype)
    return first.apply(operator, *others)


for _least, _operators in _OPERATORS.items():
    for _function, _operator in _operators.items():
        lowers(_function)(partial(_elementwise, _operator, _least))

lowers(np.floor_divide)(lambda left, right: _elementwise("Div", np.int64, left - left % right, right))
lowers(np.log1p)(lambda values: np.log(values + 1))
lowers(np.log10)(lambda values: np.log(values) / np.log(10))
lowers(np.vecdot)(lambda left, right: (left * right).sum(axis=-1))


@lowers(np.where)
def _where(condition: Any, then: Any, otherwise: Any) -> Tensor:
    condition, then, otherwise = map(first_tensor(condition, then, otherwise).lift, (condition, then, otherwise))
    return condition.apply("Where", *alike(then, otherwise, least=np.int64))  # type: ignore[no-any-return]


def _reduced(operator: str, values: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    [numbers] = alike(values, least=np.int64)
    return numbers.apply(operator, *([] if axis is None else [[axis]]), keepdims=keepdims)


@lowers(np.max)
def _max(values: Tensor, initial: float | None = None, **options: Any) -> Any:
    highest = _reduced("ReduceMax", values, **options)
    return highest if initial is None else np.maximum(highest, initial)


lowers(np.sum)(partial(_reduced, "ReduceSum"))
lowers(np.min)(partial(_reduced, "ReduceMin"))
lowers(np.mean)(partial(_reduced, "ReduceMean"))
lowers(np.any)(lambda values: abs(values.astype(float)).max() > 0)
lowers(np.argmax)(lambda values, axis: values.apply("ArgMax", axis=axis, keepdims=False))
lowers(np.cumsum)(lambda values: values.ravel().apply("CumSum", 0))
