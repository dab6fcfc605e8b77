"""The vector and pointer types, and how an operation on them is taught to Numba."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

type Value = Any  # an LLVM value, or the builder that makes them
INT32 = ir.IntType(32)
_ELEMENTS = {types.float64: ir.DoubleType(), types.int64: ir.IntType(64), types.boolean: ir.IntType(1)}


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width, self.llvm = element, width, ir.VectorType(_ELEMENTS[element], width)
        super().__init__(f"Vector({self.llvm})")


class PointerType(types.CPointer):  # type: ignore[misc]
    """A type of our own, so that giving it `+` changes nobody else's pointers."""

    def __init__(self, element: Any) -> None:
        super().__init__(element)
        self.name = f"Pointer({element})"


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


register_model(PointerType)(models.PointerModel)


def widest(*kinds: Any) -> VectorType:
    """The last vector among the types of some operands."""
    return [kind for kind in kinds if isinstance(kind, VectorType)][-1]


def instruction(returns: Any) -> Callable[[Callable[..., Value]], Callable[..., Any]]:
    """Turn `emit(builder, *values)` into a function that kernels can call. Arrays arrive as pointers."""

    def define(emit: Callable[..., Value]) -> Any:
        def typed(_: Any, *kinds: Any) -> Any:
            def generate(context: Any, builder: Value, _: Any, packed: Any) -> Value:
                values = [
                    context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
                    for kind, value in zip(kinds, cgutils.unpack_tuple(builder, packed[0]), strict=True)
                ]
                result = emit(builder, *values)
                return context.get_dummy_value() if returns is types.none else result

            result = returns if isinstance(returns, types.Type) else returns(*kinds)
            return result(types.StarArgTuple.from_types(kinds)), generate

        typed.__name__ = emit.__name__
        return intrinsic(typed)

    return define


def define_operator(symbols: list[Any], on_floats: Callable[..., Value], on_ints: Callable[..., Value]) -> None:
    """For two vectors, or a vector and a plain number. A comparison gives a vector of booleans."""

    def define(symbol: Any, is_comparison: bool) -> None:
        def typer(left: Any, right: Any) -> VectorType | None:
            if not isinstance(left, VectorType) and not isinstance(right, VectorType):
                return None
            return VectorType(types.boolean, widest(left, right).width) if is_comparison else widest(left, right)

        type_callable(symbol)(lambda _: typer)
        for operands in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
            lower_builtin(symbol, *operands)(generate)

    def generate(context: Any, builder: Value, signature: Any, values: Any) -> Value:
        element = widest(*signature.args).element
        values = [
            value if isinstance(kind, VectorType) else context.cast(builder, value, kind, element)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return (on_floats if element is types.float64 else on_ints)(builder, *alike(builder, *values))

    for symbol in symbols:
        define(symbol, symbol.__name__ in ("lt", "gt", "ge", "eq"))


def shuffle(builder: Value, vector: Value, order: Any) -> Value:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(INT32, len(order)), list(order)))


def spread(builder: Value, value: Value, width: int) -> Value:
    if isinstance(value.type, ir.VectorType):
        return value
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, 1), None), value, INT32(0))
    return shuffle(builder, single, [0] * width)


def alike(builder: Value, *values: Value) -> list[Value]:
    """Plain numbers spread to the width of the vectors beside them."""
    width = max(getattr(value.type, "count", 0) for value in values)
    return [spread(builder, value, width) for value in values] if width else list(values)
