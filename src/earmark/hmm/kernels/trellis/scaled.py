"""Plain floating point, with each row scaled by a power of two whenever it strays far from one.

Underflow can put an absolute error of about 1e-269 into a belief, which cannot be seen in a prediction above `_FLOOR`.
A prediction below that is trusted only if no belief was faint, that is, positive yet under `_FLOOR` divided by the
least transition: then it is a true zero. Otherwise `advance` reports that it is inexact, so no state is ever lost.
"""

import math

from earmark.compiler import inline
from earmark.hmm.kernels.trellis.matrix import Matrix, inputs_of, multiply, weights_of
from earmark.hmm.kernels.trellis.rows import Rows, row_max, row_sum, states_of
from earmark.simd.elementary import LN2, exp_in_range, exponent, log, power_of_two
from earmark.simd.lanes import Lanes, any_of, maximum, minimum, splat, where
from earmark.simd.memory import Vectors

_FLOOR = 1e-250
_LEAST = 1e-275  # stands for any smaller likelihood that is not a true zero
_LOG_LEAST = math.log(_LEAST)
_LOW, _HIGH = 2.0**-100, 2.0**20  # the range of a row's sum
_COUNTED_TOGETHER = 16  # frames, while they are in the nearest cache

PARTS = 1  # vectors that a block takes
LEAST_LOG = math.log(_FLOOR)  # of a last belief that can be trusted, before any rescaling
IS_MAX_PLUS = False


@inline
def encode(block: Vectors, pitch: int, logs: Lanes) -> None:
    """Store probabilities, given their logarithms."""
    block[0] = where(logs > -math.inf, exp_in_range(maximum(logs, _LOG_LEAST)), 0.0)


@inline
def encode_given(block: Vectors, pitch: int, values: Lanes) -> None:
    """Store what a table of transitions or symbols has: probabilities or, if it `IS_MAX_PLUS`, their logarithms."""
    block[0] = values


@inline
def logs_of(block: Vectors, pitch: int) -> Lanes:
    """The inverse of `encode`."""
    return log(block[0])


@inline
def values_of(block: Vectors, pitch: int) -> Lanes:
    """A belief as plain numbers."""
    return block[0]


@inline
def advance(
    rows: Rows, matrix: Matrix, predicted: Vectors, evidence: Vectors, belief: Vectors, following: Vectors, left: Lanes
) -> tuple[Lanes, bool]:
    """Write a frame's belief and the next prediction. Return the log of their divisor, and whether they are exact.

    Lanes that have no frames `left` do not matter.
    """
    sums, least = splat(0.0), splat(math.inf)
    for block in range(rows.blocks):
        product = predicted[block] * evidence[block]
        least = minimum(least, where(minimum(predicted[block], evidence[block]) > 0.0, product, math.inf))
        belief[block] = product
        sums += product
    multiply(rows, matrix, matrix.weights, belief, following, False)
    is_faint = least < _FLOOR / matrix.least_weight
    if any_of(is_faint):
        is_watched, least = (row_max(rows, where(is_faint, 1.0, 0.0)) > 0.0) & (left > 0), splat(math.inf)
        for block in range(rows.blocks):
            least = minimum(least, where(states_of(rows, block) < rows.states, following[block], math.inf))
        if any_of(is_watched & (least < _FLOOR)):
            return sums, False
    mass, bits = row_sum(rows, sums), splat(0.0)
    if any_of((mass < _LOW) | (mass > _HIGH)):
        bits = exponent(mass)
        for block in range(rows.blocks):
            belief[block] *= power_of_two(0.0 - bits)
            following[block] *= power_of_two(0.0 - bits)
    return bits * LN2, True


@inline
def retreat(rows: Rows, reverse: Matrix, belief: Vectors, shares: Vectors) -> None:
    """Split each state's share of the next frame among its predecessors, so that nothing can underflow.

    The prediction that follows `belief` becomes the ratio of share to prediction, for `count`.
    """
    ratios = belief + rows.stride
    for block in range(rows.blocks):
        ratios[block] = shares[block] * (1.0 / maximum(ratios[block], _LEAST))
    multiply(rows, reverse, reverse.weights, ratios, shares, False)
    for block in range(rows.blocks):
        shares[block] *= belief[block]


@inline
def count(rows: Rows, reverse: Matrix, belief: Vectors, t: int, frames: int, tallies: Vectors) -> None:
    """After `retreat` to frame `t` of `frames`, add the expected transitions to a vector for each term."""
    if t % _COUNTED_TOGETHER:
        return
    together, hop = minimum(frames - t, _COUNTED_TOGETHER), 2 * rows.stride
    for block in range(rows.blocks):
        term, stop = reverse.firsts[block], reverse.firsts[block + 1]
        while term < stop:
            a = b = c = d = splat(0.0)
            is_four = term + 4 <= stop  # then they share each load of the belief
            for ahead in range(together):
                source, ratios = belief[ahead * hop + block], belief + (ahead * hop + rows.stride)
                a += source * inputs_of(reverse, ratios, term)
                if is_four:
                    b += source * inputs_of(reverse, ratios, term + 1)
                    c += source * inputs_of(reverse, ratios, term + 2)
                    d += source * inputs_of(reverse, ratios, term + 3)
            tallies[term] += a * weights_of(reverse, reverse.weights, term)
            if is_four:
                tallies[term + 1] += b * weights_of(reverse, reverse.weights, term + 1)
                tallies[term + 2] += c * weights_of(reverse, reverse.weights, term + 2)
                tallies[term + 3] += d * weights_of(reverse, reverse.weights, term + 3)
            term += 4 if is_four else 1
