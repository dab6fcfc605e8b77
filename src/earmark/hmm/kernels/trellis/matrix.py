"""A transition matrix whose zeros cost nothing, and its product with a row.

Each block of the product owns the terms from `firsts[block]` to `firsts[block + 1]`. A term multiplies inputs, which
begin at its source, by weights. Its form says how many there are of each.
"""

import math
from typing import Any, NamedTuple

from earmark.arrays import Floats, Ints
from earmark.compiler import inline
from earmark.hmm.kernels.trellis.rows import Rows
from earmark.simd.lanes import WIDTH, Lanes, lowest, maximum, minimum, splat, total, where
from earmark.simd.memory import Pointer, Vectors, gather, load, numbers, pointer

BY_SOURCE = 0  # one state's input, and its weights to eight states
BY_DIAGONAL = 1  # eight neighbours' inputs, and a weight for each; these may overhang the row by up to a vector
IN_BATCH = 2  # one state's input in eight pieces, and one weight
_PANEL = 4  # blocks that share each input

# The form, whether it is dense, `firsts`, `sources`, and each weight's place among a chain's moves or else -1.
type Layout = tuple[int, bool, Ints, Ints, Ints]


class Matrix(NamedTuple):
    """If it `is_dense`, every block has the same sources. The parts of its weights lie `pitch` vectors apart."""

    form: int
    is_dense: bool
    firsts: Pointer
    sources: Pointer
    weights: Vectors
    pitch: int
    least_weight: float  # but for zeros


@inline
def lay_out(arithmetic: Any, rows: Rows, layout: Layout, moves: Floats, weights: Vectors) -> Matrix:
    """Fill `weights` from a chain's moves."""
    form, is_dense, firsts, sources, places = layout
    pitch, least, zero = len(places) // WIDTH, splat(1.0), -math.inf if arithmetic.IS_MAX_PLUS else 0.0
    for at in range(pitch):
        own = load(places, at * WIDTH)
        values = where(own < 0, zero, gather(moves, maximum(own, 0), 1))
        least = minimum(least, where(values > 0.0, values, 1.0))
        arithmetic.encode_given(weights + at, pitch, values)
    form = IN_BATCH if rows.is_batch else form & BY_DIAGONAL  # so that the compiler drops the forms that cannot occur
    return Matrix(form, is_dense, pointer(firsts), pointer(sources), weights, pitch, lowest(least))


@inline
def add_tallies(rows: Rows, places: Ints, tallies: Vectors, counts: Pointer) -> None:
    """The inverse of `lay_out`, for a vector of counts for each term."""
    for at in range(len(places)):
        place = pointer(places)[at]
        if place >= 0:
            counts[place] += total(tallies[at]) if rows.is_batch else numbers(tallies)[at]


@inline
def inputs_of(matrix: Matrix, row: Vectors, term: int) -> Lanes:
    source = matrix.sources[term]
    return splat(numbers(row)[source]) if matrix.form == BY_SOURCE else load(numbers(row), source)


@inline
def weights_of(matrix: Matrix, weights: Vectors, term: int) -> Lanes:
    return splat(numbers(weights)[term]) if matrix.form == IN_BATCH else weights[term]


@inline
def _plus_product(sums: Lanes, left: Lanes, right: Lanes, is_max_plus: bool) -> Lanes:
    return maximum(sums, left + right) if is_max_plus else sums + left * right


@inline
def multiply(rows: Rows, matrix: Matrix, weights: Vectors, row: Vectors, product: Vectors, is_max_plus: bool) -> None:
    """Write `row @ weights` or, for logarithms, the same with `max` for `+` and `+` for `*`."""
    zero, in_panels = splat(-math.inf if is_max_plus else 0.0), rows.blocks & -_PANEL if matrix.is_dense else 0
    for block in range(0, in_panels, _PANEL):
        a = b = c = d = zero
        terms = matrix.firsts[1]
        for term in range(terms):
            inputs, at = inputs_of(matrix, row, term), block * terms + term
            a = _plus_product(a, inputs, weights_of(matrix, weights, at), is_max_plus)
            b = _plus_product(b, inputs, weights_of(matrix, weights, at + terms), is_max_plus)
            c = _plus_product(c, inputs, weights_of(matrix, weights, at + 2 * terms), is_max_plus)
            d = _plus_product(d, inputs, weights_of(matrix, weights, at + 3 * terms), is_max_plus)
        product[block], product[block + 1], product[block + 2], product[block + 3] = a, b, c, d
    for block in range(in_panels, rows.blocks):
        a = b = zero  # two sums take turns, so that neither waits for its last term
        for term in range(matrix.firsts[block], matrix.firsts[block + 1]):
            a, b = b, _plus_product(a, inputs_of(matrix, row, term), weights_of(matrix, weights, term), is_max_plus)
        product[block] = maximum(a, b) if is_max_plus else a + b
