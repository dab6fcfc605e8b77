"""Short vectors of float64 or int64 that live in registers.

Numba vectorises long loops, but a row of an HMM is a few numbers that depend on the row before. With
`Lanes`, a kernel says `a * b + c` on eight numbers at once, and LLVM emits AVX-512, AVX2 or NEON for it.
Plain numbers mix freely with vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from earmark.simd.intrinsics import (
    INT32,
    Value,
    VectorType,
    alike,
    define_operator,
    instruction,
    shuffle,
    spread,
    widest,
)

WIDTH = 8  # numbers in a vector
TILE = 16  # frames in a vector, where frames are independent: several registers hide the latency of one

type Lanes = Any
type Mask = Any

_FUSE = ("contract",)  # allows fused multiply-add, and nothing that assumes finite values
_Builder = ir.IRBuilder


def _compare(builder: Value, relation: str, left: Value, right: Value) -> Value:
    is_float = isinstance(getattr(left.type, "element", left.type), ir.DoubleType)
    return (builder.fcmp_ordered if is_float else builder.icmp_signed)(relation, left, right)


def _comparison(symbol: Any, relation: str) -> None:
    define_operator([symbol], *[lambda builder, left, right: _compare(builder, relation, left, right)] * 2)


define_operator([operator.add, operator.iadd], lambda b, x, y: b.fadd(x, y, flags=_FUSE), _Builder.add)
define_operator([operator.sub, operator.isub], lambda b, x, y: b.fsub(x, y, flags=_FUSE), _Builder.sub)
define_operator([operator.mul, operator.imul], lambda b, x, y: b.fmul(x, y, flags=_FUSE), _Builder.mul)
define_operator([operator.truediv], _Builder.fdiv, _Builder.sdiv)
define_operator([operator.rshift], _Builder.ashr, _Builder.ashr)
define_operator([operator.and_], _Builder.and_, _Builder.and_)
define_operator([operator.or_, operator.ior], _Builder.or_, _Builder.or_)
for _symbol, _relation in (operator.lt, "<"), (operator.gt, ">"), (operator.ge, ">="), (operator.eq, "=="):
    _comparison(_symbol, _relation)


def _larger(builder: Value, left: Value, right: Value) -> Value:
    return builder.select(_compare(builder, ">", left, right), left, right)


def _smaller(builder: Value, left: Value, right: Value) -> Value:
    return builder.select(_compare(builder, "<", left, right), left, right)


def _halved(builder: Value, vector: Value, combine: Callable[[Value, Value, Value], Value], width: int = 1) -> Value:
    while (count := vector.type.count) > width:
        halves = range(count // 2), range(count // 2, count)
        vector = combine(builder, *(shuffle(builder, vector, half) for half in halves))
    return vector if width > 1 else builder.extract_element(vector, INT32(0))


def _element(vector: VectorType, *_: Any) -> Any:
    return vector.element


def _either(*kinds: Any) -> Any:
    return widest(*kinds) if any(isinstance(kind, VectorType) for kind in kinds) else types.unliteral(kinds[0])


@instruction(lambda number: VectorType(types.unliteral(number), WIDTH))
def splat(builder: Value, number: Value) -> Value:
    return spread(builder, number, WIDTH)


@instruction(VectorType(types.float64, TILE))
def splat_tile(builder: Value, number: Value) -> Value:
    return spread(builder, number, TILE)


@instruction(VectorType(types.int64, WIDTH))
def lane_numbers(builder: Value) -> Value:
    return ir.Constant(ir.VectorType(ir.IntType(64), WIDTH), list(range(WIDTH)))


@instruction(_element)
def lane(builder: Value, vector: Value, index: Value) -> Value:
    return builder.extract_element(vector, index)


@instruction(lambda mask, *choices: VectorType(getattr(kind := _either(*choices), "element", kind), mask.width))
def where(builder: Value, mask: Value, chosen: Value, otherwise: Value) -> Value:
    return builder.select(*alike(builder, mask, chosen, otherwise))


@instruction(_either)
def maximum(builder: Value, left: Value, right: Value) -> Value:
    """If either is NaN, it gives `right`. On plain numbers it compiles much sooner than `max`."""
    return _larger(builder, *alike(builder, left, right))


@instruction(_either)
def minimum(builder: Value, left: Value, right: Value) -> Value:
    return _smaller(builder, *alike(builder, left, right))


@instruction(types.boolean)
def any_of(builder: Value, mask: Value) -> Value:
    bits = ir.IntType(mask.type.count)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


@instruction(types.float64)
def total(builder: Value, vector: Value) -> Value:
    return _halved(builder, vector, _Builder.fadd)


@instruction(_element)
def highest(builder: Value, vector: Value) -> Value:
    return _halved(builder, vector, _larger)


@instruction(_element)
def lowest(builder: Value, vector: Value) -> Value:
    return _halved(builder, vector, _smaller)


@instruction(VectorType(types.float64, WIDTH))
def fold(builder: Value, tile: Value) -> Value:
    """Add a tile's registers together."""
    return _halved(builder, tile, _Builder.fadd, WIDTH)


@instruction(VectorType(types.float64, WIDTH))
def add_products(builder: Value, sums: Value, left: Value, right: Value) -> Value:
    """`sums + fold(left * right)` for two tiles, with fused multiply-adds."""
    for first in range(0, TILE, WIDTH):
        factors = (shuffle(builder, tile, range(first, first + WIDTH)) for tile in (left, right))
        sums = builder.fadd(sums, builder.fmul(*factors, flags=_FUSE), flags=_FUSE)
    return sums


def _on_bits(builder: Value, vector: Value, *steps: tuple[Callable[[Value, Value], Value], int]) -> Value:
    integers = ir.VectorType(ir.IntType(64), vector.type.count)
    bits = builder.bitcast(vector, integers)
    for operation, operand in steps:
        bits = operation(bits, ir.Constant(integers, [operand] * integers.count))
    return builder.bitcast(bits, vector.type)


@instruction(widest)
def low_bits_as_exponent(builder: Value, vector: Value) -> Value:
    """2 ** (k - 1023), from 2 ** 52 + k."""
    return _on_bits(builder, vector, (builder.shl, 52))


@instruction(widest)
def exponent_as_low_bits(builder: Value, vector: Value) -> Value:
    """2 ** 52 + k, from a number between 2 ** (k - 1023) and twice that."""
    return _on_bits(builder, vector, (builder.lshr, 52), (builder.or_, (1023 + 52) << 52))


@instruction(widest)
def mantissa(builder: Value, vector: Value) -> Value:
    """The number scaled by a power of two into [1, 2)."""
    return _on_bits(builder, vector, (builder.and_, (1 << 52) - 1), (builder.or_, 1023 << 52))
