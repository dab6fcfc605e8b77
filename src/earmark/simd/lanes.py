"""Short vectors of float64 that live in registers, as a Numba type.

Numba vectorises long loops, but a row of an HMM is a few numbers that depend on the row before. With
`Lanes`, a kernel says `a * b + c` on eight states at once, and LLVM emits AVX-512, AVX2 or NEON for it.
Plain numbers mix freely with vectors. Memory is addressed by flat offset into a C-contiguous array.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8  # states in a vector
TILE = 32  # frames in a vector, where frames are independent: four registers hide the latency of one

type Lanes = Any
type Mask = Any
type Value = Any  # an LLVM value, or the builder that makes them

_DOUBLE, _INT32 = ir.DoubleType(), ir.IntType(32)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Value, width: int) -> None:
        self.width, self.llvm = width, ir.VectorType(element, width)
        super().__init__(f"Vector({self.llvm})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


_LANES, _TILE, _MASK = VectorType(_DOUBLE, WIDTH), VectorType(_DOUBLE, TILE), VectorType(ir.IntType(1), WIDTH)


def _width(kinds: Any) -> int:
    return max((kind.width for kind in kinds if isinstance(kind, VectorType)), default=0)


def _numbers_like(*kinds: Any) -> VectorType:
    return VectorType(_DOUBLE, _width(kinds))


def _mask_like(*kinds: Any) -> VectorType:
    return VectorType(ir.IntType(1), _width(kinds))


def _instruction(returns: Any) -> Callable[[Callable[..., Value]], Callable[..., Any]]:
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


def _shuffle(builder: Value, vector: Value, order: Any) -> Value:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT32, len(order)), list(order)))


def _spread(builder: Value, value: Value, width: int) -> Value:
    if isinstance(value.type, ir.VectorType):
        return value
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, 1), None), value, _INT32(0))
    return _shuffle(builder, single, [0] * width)


def _alike(builder: Value, *values: Value) -> list[Value]:
    width = max(getattr(value.type, "count", 0) for value in values)
    return [_spread(builder, value, width) for value in values]


def _pointer(builder: Value, array: Value, at: Value, vector: Value) -> Value:
    return builder.bitcast(builder.gep(array, [at]), vector.as_pointer())


def _call(builder: Value, name: str, returns: Value, *values: Value) -> Value:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _larger(builder: Value, left: Value, right: Value) -> Value:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _halved(builder: Value, vector: Value, combine: Callable[[Value, Value], Value], width: int) -> Value:
    while (count := vector.type.count) > width:
        halves = range(count // 2), range(count // 2, count)
        vector = combine(*(_shuffle(builder, vector, half) for half in halves))
    return vector


def _operator(symbols: list[Any], returns: Callable[..., VectorType], emit: Callable[..., Value]) -> None:
    def typer(left: Any, right: Any) -> VectorType | None:
        return returns(left, right) if _width([left, right]) else None

    def generate(context: Any, builder: Value, signature: Any, values: Any) -> Value:
        return emit(builder, *_alike(builder, *values))

    for symbol in symbols:
        type_callable(symbol)(lambda _: typer)
        for operands in (VectorType, VectorType), (VectorType, types.float64), (types.float64, VectorType):
            lower_builtin(symbol, *operands)(generate)


_FUSE = ("contract",)  # allows fused multiply-add, and nothing that assumes finite values
_operator([operator.add, operator.iadd], _numbers_like, lambda b, x, y: b.fadd(x, y, flags=_FUSE))
_operator([operator.sub, operator.isub], _numbers_like, lambda b, x, y: b.fsub(x, y, flags=_FUSE))
_operator([operator.mul, operator.imul], _numbers_like, lambda b, x, y: b.fmul(x, y, flags=_FUSE))
_operator([operator.truediv], _numbers_like, lambda b, x, y: b.fdiv(x, y))
_operator([operator.lt], _mask_like, lambda b, x, y: b.fcmp_ordered("<", x, y))
_operator([operator.gt], _mask_like, lambda b, x, y: b.fcmp_ordered(">", x, y))
_operator([operator.ge], _mask_like, lambda b, x, y: b.fcmp_ordered(">=", x, y))
_operator([operator.and_], _mask_like, lambda b, x, y: b.and_(x, y))
_operator([operator.or_, operator.ior], _mask_like, lambda b, x, y: b.or_(x, y))


@_instruction(_LANES)
def splat(builder: Value, number: Value) -> Value:
    return _spread(builder, number, WIDTH)


@_instruction(_TILE)
def splat_tile(builder: Value, number: Value) -> Value:
    return _spread(builder, number, TILE)


@_instruction(types.float64)
def lane(builder: Value, vector: Value, index: Value) -> Value:
    return builder.extract_element(vector, index)


@_instruction(_MASK)
def first_lanes(builder: Value, count: Value) -> Value:
    positions = ir.Constant(ir.VectorType(count.type, WIDTH), list(range(WIDTH)))
    return builder.icmp_signed("<", positions, _spread(builder, count, WIDTH))


@_instruction(lambda array, at: array.dtype)
def peek(builder: Value, array: Value, at: Value) -> Value:
    """One element, without Numba's test for a negative index."""
    return builder.load(builder.gep(array, [at]))


@_instruction(types.none)
def poke(builder: Value, array: Value, at: Value, value: Value) -> None:
    builder.store(value, builder.gep(array, [at]))


@_instruction(_LANES)
def load(builder: Value, array: Value, at: Value) -> Value:
    return builder.load(_pointer(builder, array, at, _LANES.llvm), align=8)


@_instruction(_TILE)
def load_tile(builder: Value, array: Value, at: Value) -> Value:
    return builder.load(_pointer(builder, array, at, _TILE.llvm), align=8)


@_instruction(_LANES)
def load_only(builder: Value, array: Value, at: Value, mask: Value) -> Value:
    """Load the lanes in `mask`; the others are zero, and their memory is not touched."""
    pointer, zeros = _pointer(builder, array, at, _LANES.llvm), ir.Constant(_LANES.llvm, None)
    return _call(builder, f"llvm.masked.load.v{WIDTH}f64.p0", _LANES.llvm, pointer, _INT32(8), mask, zeros)


@_instruction(types.none)
def store(builder: Value, array: Value, at: Value, vector: Value) -> None:
    builder.store(vector, _pointer(builder, array, at, vector.type), align=8)


@_instruction(types.none)
def store_as_bytes(builder: Value, array: Value, at: Value, vector: Value) -> None:
    """Pack eight small whole numbers into one element of an int64 array."""
    small = builder.fptosi(vector, ir.VectorType(ir.IntType(8), WIDTH))
    builder.store(small, _pointer(builder, array, at, small.type), align=8)


@_instruction(types.none)
def store_only(builder: Value, array: Value, at: Value, vector: Value, mask: Value) -> None:
    pointer = _pointer(builder, array, at, vector.type)
    _call(builder, f"llvm.masked.store.v{WIDTH}f64.p0", ir.VoidType(), vector, pointer, _INT32(8), mask)


@_instruction(_numbers_like)
def where(builder: Value, mask: Value, chosen: Value, otherwise: Value) -> Value:
    return builder.select(*_alike(builder, mask, chosen, otherwise))


@_instruction(_numbers_like)
def maximum(builder: Value, left: Value, right: Value) -> Value:
    return _larger(builder, *_alike(builder, left, right))


@_instruction(types.boolean)
def any_of(builder: Value, mask: Value) -> Value:
    bits = ir.IntType(mask.type.count)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


@_instruction(types.float64)
def total(builder: Value, vector: Value) -> Value:
    return builder.extract_element(_halved(builder, vector, builder.fadd, 1), _INT32(0))


@_instruction(types.float64)
def highest(builder: Value, vector: Value) -> Value:
    return builder.extract_element(_halved(builder, vector, lambda x, y: _larger(builder, x, y), 1), _INT32(0))


@_instruction(_LANES)
def fold(builder: Value, tile: Value) -> Value:
    """Add a tile's registers together."""
    return _halved(builder, tile, builder.fadd, WIDTH)


def _on_bits(builder: Value, vector: Value, *steps: tuple[Callable[[Value, Value], Value], int]) -> Value:
    integers = ir.VectorType(ir.IntType(64), vector.type.count)
    bits = builder.bitcast(vector, integers)
    for operation, operand in steps:
        bits = operation(bits, ir.Constant(integers, [operand] * integers.count))
    return builder.bitcast(bits, vector.type)


@_instruction(_numbers_like)
def low_bits_as_exponent(builder: Value, vector: Value) -> Value:
    """2 ** (k - 1023), from 2 ** 52 + k."""
    return _on_bits(builder, vector, (builder.shl, 52))


@_instruction(_numbers_like)
def exponent_as_low_bits(builder: Value, vector: Value) -> Value:
    """2 ** 52 + k, from a number between 2 ** (k - 1023) and twice that."""
    return _on_bits(builder, vector, (builder.lshr, 52), (builder.or_, (1023 + 52) << 52))


@_instruction(_numbers_like)
def mantissa(builder: Value, vector: Value) -> Value:
    """The number scaled by a power of two into [1, 2)."""
    return _on_bits(builder, vector, (builder.and_, (1 << 52) - 1), (builder.or_, 1023 << 52))
