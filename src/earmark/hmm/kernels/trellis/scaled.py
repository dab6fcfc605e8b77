"""Plain floating point, with each row scaled by a power of two whenever it strays far from one.

Underflow can put an absolute error of about 1e-269 into a belief, which cannot be seen in a prediction above `_FLOOR`.
A prediction below that is trusted only if no belief was faint, that is, positive yet under `_FLOOR` divided by the
least transition: then it is a true zero. Otherwise `advance` reports that it is inexact, so no state is ever lost.
"""

import math

from earmark.compiler import inline
from earmark.hmm.kernels.trellis.matrix import Matrix, inputs_of, multiply, weights_of
from earmark.hmm.kernels.trellis.rows import Rows, row_max, row_sum, states_of
from earmark.simd.elementary import LN2, exp, exponent, log, power_of_two
from earmark.simd.lanes import Lanes, Mask, any_of, maximum, minimum, splat, where
from earmark.simd.memory import Vectors

_FLOOR = 1e-250
_LEAST = 1e-275  # stands for any smaller likelihood that is not a true zero
_LOW, _HIGH = 2.0**-100, 2.0**20  # the range of a row's sum
_COUNTED_TOGETHER = 16  # frames, while they are in the nearest cache

PARTS = 1  # vectors that a block takes
ZERO = 0.0  # a probability of zero, in a table that needs no `encode`
LEAST_LOG = math.log(_FLOOR)  # of a last belief that can be trusted
IS_MAX_PLUS = False


@inline
def encode(block: Vectors, pitch: int, logs: Lanes) -> None:
    """Store probabilities, given their logarithms."""
    block[0] = where(logs > -math.inf, maximum(exp(logs), _LEAST), 0.0)


@inline
def encode_weights(block: Vectors, pitch: int, weights: Lanes) -> None:
    """Store transition probabilities. The other arithmetics are given their logarithms."""
    block[0] = weights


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
    rows: Rows, matrix: Matrix, predicted: Vectors, evidence: Vectors, belief: Vectors, following: Vectors
) -> tuple[Lanes, Mask]:
    """Write a frame's belief and the next prediction. Return the log of their divisor, and which are inexact."""
    sums, least = splat(0.0), splat(math.inf)
    for block in range(rows.blocks):
        product = predicted[block] * evidence[block]
        least = minimum(least, where(minimum(predicted[block], evidence[block]) > 0.0, product, math.inf))
        belief[block] = product
        sums += product
    multiply(rows, matrix, matrix.weights, belief, following, False)
    is_inexact = least < _FLOOR / matrix.least_weight
    if any_of(is_inexact):
        is_faint, least = row_max(rows, where(is_inexact, 1.0, 0.0)) > 0.0, splat(math.inf)
        for block in range(rows.blocks):
            least = minimum(least, where(states_of(rows, block) < rows.states, following[block], math.inf))
        is_inexact = is_faint & (least < _FLOOR)
    mass, bits = row_sum(rows, sums), splat(0.0)
    if any_of((mass < _LOW) | (mass > _HIGH)):
        bits = exponent(mass)
        for block in range(rows.blocks):
            belief[block] *= power_of_two(0.0 - bits)
            following[block] *= power_of_two(0.0 - bits)
    return bits * LN2, is_inexact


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
    for block in range(rows.blocks):
        stop = reverse.firsts[block + 1]
        for term in range(reverse.firsts[block], stop, 2):
            other = minimum(term + 1, stop - 1)  # two terms share each load; an odd one out is paired with itself
            a = b = splat(0.0)
            for ahead in range(minimum(frames - t, _COUNTED_TOGETHER)):
                row = belief + 2 * ahead * rows.stride
                a += row[block] * inputs_of(reverse, row + rows.stride, term)
                b += row[block] * inputs_of(reverse, row + rows.stride, other)
            tallies[term], tallies[other] = (
                tallies[term] + a * weights_of(reverse, reverse.weights, term),
                tallies[other] + b * weights_of(reverse, reverse.weights, other),
            )
