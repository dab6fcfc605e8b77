"""Logarithms, in which the best way to a state stands for all of them. The names are those of `scaled`."""

import math

from earmark.compiler import inline
from earmark.hmm.kernels.trellis.matrix import Matrix, multiply
from earmark.hmm.kernels.trellis.rows import Rows, row_max, row_peak
from earmark.simd.lanes import Lanes, any_of, maximum, splat
from earmark.simd.memory import Vectors

_LOWEST_PEAK = -256.0  # a row is moved back to zero before it grows too large to tell paths apart

PARTS = 1
LEAST_LOG = -math.inf
IS_MAX_PLUS = True


@inline
def encode(block: Vectors, pitch: int, logs: Lanes) -> None:
    block[0] = logs


encode_given = encode


@inline
def logs_of(block: Vectors, pitch: int) -> Lanes:
    return block[0]


@inline
def advance(
    rows: Rows, matrix: Matrix, predicted: Vectors, evidence: Vectors, belief: Vectors, following: Vectors, left: Lanes
) -> tuple[Lanes, bool]:
    peaks, peak = splat(-math.inf), splat(0.0)
    for block in range(rows.blocks):
        belief[block] = predicted[block] + evidence[block]
        peaks = maximum(peaks, belief[block])
    if any_of(row_max(rows, peaks) < _LOWEST_PEAK):
        peak = row_peak(rows, belief)
        for block in range(rows.blocks):
            belief[block] -= peak
    multiply(rows, matrix, matrix.weights, belief, following, True)
    return peak, True
