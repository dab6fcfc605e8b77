"""Floating point that cannot underflow: a number is a mantissa of at least one, and a whole power of two.

Zero has an exponent of -inf. A sum needs only a shift of each term, where logarithms would need an `exp`.
The names are those of `scaled`.
"""

import math

from earmark.compiler import inline
from earmark.hmm.kernels.trellis.matrix import Matrix, inputs_of, multiply, weights_of
from earmark.hmm.kernels.trellis.rows import Rows, row_max, row_peak
from earmark.simd.elementary import LN2, exp_in_parts, exponent, log, power_of_two
from earmark.simd.lanes import Lanes, any_of, mantissa, maximum, splat, where
from earmark.simd.memory import Vectors

_HIGHEST_MANTISSA, _LOWEST_PEAK = 2.0**100, -256.0  # a row is tidied when it leaves these
_LIFT = 64.0  # bits, which bring a subnormal number into range

PARTS = 2
LEAST_LOG = -math.inf
IS_MAX_PLUS = False


@inline
def encode(block: Vectors, pitch: int, logs: Lanes) -> None:
    block[0], block[pitch] = exp_in_parts(logs)


@inline
def encode_given(block: Vectors, pitch: int, values: Lanes) -> None:
    normal = values * 2.0**_LIFT
    block[0], block[pitch] = mantissa(normal), where(values > 0.0, exponent(normal) - _LIFT, -math.inf)


@inline
def logs_of(block: Vectors, pitch: int) -> Lanes:
    return log(block[0]) + block[pitch] * LN2


@inline
def values_of(block: Vectors, pitch: int) -> Lanes:
    return block[0] * power_of_two(block[pitch])


@inline
def _normalise(rows: Rows, row: Vectors) -> Lanes:
    exponents = row + rows.pitch
    for block in range(rows.blocks):
        row[block], exponents[block] = mantissa(row[block]), exponents[block] + exponent(row[block])
    peak = row_peak(rows, exponents)
    for block in range(rows.blocks):
        exponents[block] -= peak
    return peak


@inline
def advance(
    rows: Rows, matrix: Matrix, predicted: Vectors, evidence: Vectors, belief: Vectors, following: Vectors, left: Lanes
) -> tuple[Lanes, bool]:
    pitch, largest, peaks, bits = rows.pitch, splat(0.0), splat(-math.inf), splat(0.0)
    for block in range(rows.blocks):
        product, power = predicted[block] * evidence[block], predicted[pitch + block] + evidence[pitch + block]
        belief[block], belief[pitch + block] = product, power
        largest, peaks = maximum(largest, product), maximum(peaks, power)
    if any_of((largest > _HIGHEST_MANTISSA) | (row_max(rows, peaks) < _LOWEST_PEAK)):
        bits = _normalise(rows, belief)
    powers = matrix.weights + matrix.pitch
    multiply(rows, matrix, powers, belief + pitch, following + pitch, True)
    for block in range(rows.blocks):
        sums = splat(0.0)
        for term in range(matrix.firsts[block], matrix.firsts[block + 1]):
            power = inputs_of(matrix, belief + pitch, term) + weights_of(matrix, powers, term)
            weight = weights_of(matrix, matrix.weights, term) * power_of_two(power - following[pitch + block])
            sums += inputs_of(matrix, belief, term) * weight
        following[block] = sums
    return bits * LN2, True


@inline
def _flow(rows: Rows, reverse: Matrix, belief: Vectors, block: int, term: int) -> Lanes:
    """The part of the next frame's shares that came by this term."""
    ratios = belief + rows.stride
    power = belief[rows.pitch + block] + weights_of(reverse, reverse.weights + reverse.pitch, term)
    weight = weights_of(reverse, reverse.weights, term) * power_of_two(
        power - inputs_of(reverse, ratios + rows.pitch, term)
    )
    return belief[block] * weight * inputs_of(reverse, ratios, term)


@inline
def retreat(rows: Rows, reverse: Matrix, belief: Vectors, shares: Vectors) -> None:
    ratios = belief + rows.stride
    for block in range(rows.blocks):
        ratios[block] = shares[block] * (1.0 / maximum(ratios[block], 1.0))
    for block in range(rows.blocks):
        sums = splat(0.0)
        for term in range(reverse.firsts[block], reverse.firsts[block + 1]):
            sums += _flow(rows, reverse, belief, block, term)
        shares[block] = sums


@inline
def count(rows: Rows, reverse: Matrix, belief: Vectors, t: int, frames: int, tallies: Vectors) -> None:
    for block in range(rows.blocks):
        for term in range(reverse.firsts[block], reverse.firsts[block + 1]):
            tallies[term] += _flow(rows, reverse, belief, block, term)
