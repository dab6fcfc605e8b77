"""Rows of a trellis, and their products with a transition matrix.

A row is `width` numbers (the states, padded to whole vectors) at an offset in the flat array `work`.
A vector of zeros lies on each side of it, so that a shifted load may overhang.

`arcs` is a matrix as `earmark.hmm.arcs` lays it out. Each block of eight outputs owns the terms from
`firsts[block]` to `firsts[block + 1]`. A term multiplies eight weights by the one input at its source
or, in the form `SHIFTED`, by the eight inputs from there on. In the form `DENSE`, every block has every source,
padded to an even number.
"""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import inline
from earmark.hmm.kernels.precision import LOWEST
from earmark.simd.elementary import exp, log
from earmark.simd.lanes import WIDTH, Lanes, highest, load, maximum, peek, splat, store, total

type Arcs = tuple[Ints, Ints, Floats, Floats, int]  # firsts, sources, weights, their logarithms, form
SPARSE, SHIFTED, DENSE = range(3)


@inline
def width_of(arcs: Arcs) -> int:
    return (len(arcs[0]) - 1) * WIDTH


@inline
def row_at(work: Floats, width: int, number: int) -> int:
    """The offset of a row. Rows start on cache lines."""
    return (-int(work.ctypes.data // 8)) % WIDTH + WIDTH + number * (width + WIDTH)


@inline
def terms_of(arcs: Arcs, state: int) -> tuple[int, int]:
    """The span of terms of the block that holds `state`."""
    return peek(arcs[0], state >> 3), peek(arcs[0], (state >> 3) + 1)


@inline
def inputs(arcs: Arcs, term: int, work: Floats, row: int) -> Lanes:
    at = row + peek(arcs[1], term)
    return load(work, at) if arcs[4] == SHIFTED else splat(peek(work, at))


@inline
def _product(arcs: Arcs, term: int, work: Floats, row: int) -> Lanes:
    return inputs(arcs, term, work, row) * load(arcs[2], term * WIDTH)


@inline
def _log_product(arcs: Arcs, term: int, work: Floats, row: int) -> Lanes:
    return inputs(arcs, term, work, row) + load(arcs[3], term * WIDTH)


@inline
def _sum_of_products(arcs: Arcs, state: int, work: Floats, row: int) -> Lanes:
    term, stop = terms_of(arcs, state)
    a = b = c = d = splat(0.0)  # four sums at once hide the latency of each
    while term + 4 <= stop:
        a += _product(arcs, term, work, row)
        b += _product(arcs, term + 1, work, row)
        c += _product(arcs, term + 2, work, row)
        d += _product(arcs, term + 3, work, row)
        term += 4
    while term < stop:
        a += _product(arcs, term, work, row)
        term += 1
    return a + ((b + c) + d)


@inline
def _multiply_four_blocks(arcs: Arcs, state: int, work: Floats, row: int, target: int, back: bool) -> None:
    """Four blocks of a dense matrix share each load of an input."""
    weights, (first, stop) = arcs[2], terms_of(arcs, state)
    block = (stop - first) * WIDTH
    a = b = c = d = splat(0.0)
    for step in range(0, stop - first, 2):
        source = stop - first - 2 - step if back else step
        x, y, at = peek(work, row + source), peek(work, row + source + 1), (first + source) * WIDTH
        a += x * load(weights, at) + y * load(weights, at + WIDTH)
        b += x * load(weights, at + block) + y * load(weights, at + block + WIDTH)
        c += x * load(weights, at + 2 * block) + y * load(weights, at + 2 * block + WIDTH)
        d += x * load(weights, at + 3 * block) + y * load(weights, at + 3 * block + WIDTH)
    store(work, target + state, a)
    store(work, target + state + WIDTH, b)
    store(work, target + state + 2 * WIDTH, c)
    store(work, target + state + 3 * WIDTH, d)


@inline
def multiply(arcs: Arcs, work: Floats, row: int, target: int, t: int) -> None:
    """Write `row @ matrix` to the row `target`, for frame `t`."""
    width, back = width_of(arcs), t & 1 == 1
    in_fours = width - width % (4 * WIDTH) if arcs[4] == DENSE else 0
    for step in range(0, in_fours, 4 * WIDTH):
        # Going back on odd frames meets the end of a large matrix while it is still in cache.
        _multiply_four_blocks(arcs, in_fours - 4 * WIDTH - step if back else step, work, row, target, back)
    for i in range(in_fours, width, WIDTH):
        store(work, target + i, _sum_of_products(arcs, i, work, row))


@inline
def max_of_sums(arcs: Arcs, state: int, work: Floats, row: int) -> Lanes:
    term, stop = terms_of(arcs, state)
    a = b = splat(-math.inf)
    while term + 2 <= stop:
        a = maximum(a, _log_product(arcs, term, work, row))
        b = maximum(b, _log_product(arcs, term + 1, work, row))
        term += 2
    if term < stop:
        a = maximum(a, _log_product(arcs, term, work, row))
    return maximum(a, b)


@inline
def log_sum_of_products(arcs: Arcs, state: int, work: Floats, row: int) -> Lanes:
    peak, mass = maximum(max_of_sums(arcs, state, work, row), LOWEST), splat(0.0)
    first, stop = terms_of(arcs, state)
    for term in range(first, stop):
        mass += exp(_log_product(arcs, term, work, row) - peak)
    return peak + log(mass)


@inline
def take_logs(work: Floats, source: int, target: int, width: int) -> None:
    for i in range(0, width, WIDTH):
        store(work, target + i, log(load(work, source + i)))


@inline
def exponentiate(work: Floats, source: int, target: int, width: int) -> None:
    for i in range(0, width, WIDTH):
        store(work, target + i, exp(load(work, source + i)))


@inline
def recentre(work: Floats, row: int, width: int) -> float:
    """Subtract a log row's largest value from it, and return that value."""
    peaks = splat(-math.inf)
    for i in range(0, width, WIDTH):
        peaks = maximum(peaks, load(work, row + i))
    peak: float = highest(peaks)
    for i in range(0, width, WIDTH):
        store(work, row + i, load(work, row + i) - max(peak, LOWEST))
    return peak


@inline
def rescale(work: Floats, row: int, width: int, wanted: float) -> float:
    """Scale a row to sum to `wanted`, and return what it summed to."""
    sums = splat(0.0)
    for i in range(0, width, WIDTH):
        sums += load(work, row + i)
    mass: float = total(sums)
    for i in range(0, width, WIDTH):
        store(work, row + i, load(work, row + i) * (wanted / mass))
    return mass
