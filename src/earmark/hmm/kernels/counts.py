"""Scores of count data, which the Poisson and multinomial families share."""

import math

import numpy as np

from earmark.arrays import Floats
from earmark.compiler import inline, vector_kernel
from earmark.simd.lanes import TILE, WIDTH, where
from earmark.simd.memory import Pointer, load_tile, numbers, peek, store, vectors
from earmark.simd.scratch import read_columns, write_columns

_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(1024)])


def work_size(features: int, states: int) -> int:
    return (features + states + 1) * TILE + WIDTH


@inline
def _log_factorial(count: float) -> float:
    """A gap gives zero, and a negative or fractional count gives NaN."""
    if 0 <= count < len(_LOG_FACTORIALS) and np.int64(count) == count:
        return peek(_LOG_FACTORIALS, np.int64(count))  # type: ignore[no-any-return]
    if math.isnan(count):
        return 0.0
    return math.lgamma(count + 1) if count > 0 and count == np.floor(count) else math.nan


@inline
def _log_coefficient(counts: Pointer, features: int, given_total: bool) -> float:
    """For a frame whose counts lie a tile apart."""
    coefficient = trials = 0.0
    for d in range(features):
        coefficient, trials = coefficient - _log_factorial(counts[d * TILE]), trials + counts[d * TILE]
    return coefficient + _log_factorial(trials) if given_total else coefficient


@vector_kernel
def scores(counts: Floats, log_rates: Floats, rates: Floats, given_total: bool, memory: Floats, out: Floats) -> int:
    """Sum `count * log_rate - rate - log(count!)` over the features that are not NaN.

    The tables are (states, features). `given_total` adds the log factorial of the frame's total.
    Returns the first frame with a negative or fractional count, or else -1.
    """
    (states, features), work = rates.shape, numbers(vectors(memory))
    coefficients, results = work + features * TILE, work + (features + 1) * TILE
    for tile in range((len(counts) + TILE - 1) // TILE):
        read_columns(counts, tile * TILE, work)
        for t in range(TILE):
            coefficients[t] = _log_coefficient(work + t, features, given_total)
            if math.isnan(coefficients[t]):
                return tile * TILE + t
        for state in range(states):
            score = load_tile(coefficients, 0)
            for d in range(features):
                times, at = load_tile(work, d * TILE), state * features + d
                score += where(times > 0.0, times * peek(log_rates, at), 0.0) - where(
                    times >= 0.0, peek(rates, at), 0.0
                )
            store(results, state * TILE, score)
        write_columns(results, tile * TILE, out)
    return -1
