"""Moving vectors to and from memory, which is a C-contiguous array or a pointer into one. Nothing is checked.

A pointer takes `pointer[i]` and `pointer + i`, as in C. It is much less for Numba to compile than a slice.
"""

import contextlib
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from earmark.simd.intrinsics import INT32, PointerType, Value, VectorType, instruction, spread
from earmark.simd.lanes import TILE, WIDTH

type Pointer = Any  # to numbers
type Vectors = Any  # a pointer to vectors

_LANES, _TILE, _INT64 = VectorType(types.float64, WIDTH), VectorType(types.float64, TILE), ir.IntType(64)
_CACHE_LINE = 64

type_callable(operator.add)(lambda _: lambda left, right: left if isinstance(left, PointerType) else None)
lower_builtin(operator.add, PointerType, types.Integer)(
    lambda _, builder, __, values: builder.gep(values[0], values[1:])
)


def _vector_at(builder: Value, memory: Value, at: Value, vector: Value) -> Value:
    return builder.bitcast(builder.gep(memory, [at]), vector.as_pointer())


def _call(builder: Value, name: str, returns: Value, *values: Value) -> Value:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _first_lanes(builder: Value, count: Value) -> Value:
    positions = ir.Constant(ir.VectorType(_INT64, WIDTH), list(range(WIDTH)))
    return builder.icmp_signed("<", positions, spread(builder, count, WIDTH))


def _lane_places(builder: Value, memory: Value, rows: Value, stride: Value) -> list[Value]:
    return [builder.gep(memory, [builder.mul(builder.extract_element(rows, INT32(n)), stride)]) for n in range(WIDTH)]


@instruction(lambda array: PointerType(array.dtype))
def pointer(builder: Value, array: Value) -> Value:
    return array


@instruction(PointerType(_LANES))
def vectors(builder: Value, array: Value) -> Value:
    """The vectors of a float64 array, from its first cache line on."""
    address = builder.add(builder.ptrtoint(array, _INT64), _INT64(_CACHE_LINE - 1))
    return builder.inttoptr(builder.and_(address, _INT64(-_CACHE_LINE)), _LANES.llvm.as_pointer())


@instruction(PointerType(types.float64))
def numbers(builder: Value, row: Value) -> Value:
    """The same memory as some `vectors`, number by number."""
    return builder.bitcast(row, ir.DoubleType().as_pointer())


@instruction(lambda array, at: array.dtype)
def peek(builder: Value, array: Value, at: Value) -> Value:
    """One element, without Numba's test for a negative index."""
    return builder.load(builder.gep(array, [at]))


@instruction(types.none)
def poke(builder: Value, array: Value, at: Value, value: Value) -> None:
    builder.store(value, builder.gep(array, [at]))


@instruction(lambda memory, at: VectorType(memory.dtype, WIDTH))
def load(builder: Value, memory: Value, at: Value) -> Value:
    return builder.load(_vector_at(builder, memory, at, ir.VectorType(memory.type.pointee, WIDTH)), align=8)


@instruction(_TILE)
def load_tile(builder: Value, memory: Value, at: Value) -> Value:
    return builder.load(_vector_at(builder, memory, at, _TILE.llvm), align=8)


@instruction(_LANES)
def load_first(builder: Value, memory: Value, at: Value, count: Value, padding: Value) -> Value:
    """Load `count` lanes, or all. The others are `padding`, and their memory is not touched."""
    place, mask = _vector_at(builder, memory, at, _LANES.llvm), _first_lanes(builder, count)
    name = f"llvm.masked.load.v{WIDTH}f64.p0"
    return _call(builder, name, _LANES.llvm, place, INT32(8), mask, spread(builder, padding, WIDTH))


@instruction(types.none)
def store(builder: Value, memory: Value, at: Value, vector: Value) -> None:
    builder.store(vector, _vector_at(builder, memory, at, vector.type), align=8)


@instruction(types.none)
def store_first(builder: Value, memory: Value, at: Value, vector: Value, count: Value) -> None:
    """Store `count` lanes, or all. With AVX2 it takes several times as long as `store`."""
    place, mask = _vector_at(builder, memory, at, vector.type), _first_lanes(builder, count)
    _call(builder, f"llvm.masked.store.v{WIDTH}f64.p0", ir.VoidType(), vector, place, INT32(8), mask)


@instruction(types.none)
def add_first(builder: Value, memory: Value, at: Value, vector: Value, count: Value) -> None:
    """Add `count` lanes, from one to eight, to memory. One by one is quicker than a masked store with AVX2."""
    with contextlib.ExitStack() as branches:
        for number in range(WIDTH):
            place = builder.gep(memory, [builder.add(at, _INT64(number))])
            builder.store(builder.fadd(builder.load(place), builder.extract_element(vector, INT32(number))), place)
            branches.enter_context(builder.if_then(builder.icmp_signed(">", count, _INT64(number + 1))))


@instruction(types.none)
def prefetch(builder: Value, memory: Value, at: Value) -> None:
    """Ask for a cache line that will soon be read. It may lie past the end."""
    place = builder.bitcast(builder.gep(memory, [at]), ir.IntType(8).as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), place, INT32(0), INT32(3), INT32(1))


@instruction(lambda memory, rows, stride: VectorType(memory.dtype, WIDTH))
def gather(builder: Value, memory: Value, rows: Value, stride: Value) -> Value:
    """`memory[rows * stride]`, lane by lane."""
    vector = ir.Constant(ir.VectorType(memory.type.pointee, WIDTH), None)
    for number, place in enumerate(_lane_places(builder, memory, rows, stride)):
        vector = builder.insert_element(vector, builder.load(place), INT32(number))
    return vector


@instruction(types.none)
def scatter(builder: Value, memory: Value, rows: Value, stride: Value, vector: Value) -> None:
    """`memory[rows * stride] = vector`, lane by lane."""
    for number, place in enumerate(_lane_places(builder, memory, rows, stride)):
        builder.store(builder.extract_element(vector, INT32(number)), place)


@instruction(types.none)
def scatter_add(builder: Value, memory: Value, rows: Value, stride: Value, vector: Value) -> None:
    """`memory[rows * stride] += vector`, lane by lane, so that rows may repeat."""
    for number, place in enumerate(_lane_places(builder, memory, rows, stride)):
        builder.store(builder.fadd(builder.load(place), builder.extract_element(vector, INT32(number))), place)
