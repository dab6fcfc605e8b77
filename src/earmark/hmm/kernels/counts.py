"""Scores of count data, which the Poisson and multinomial families share."""

import math

import numpy as np

from earmark.arrays import Floats
from earmark.compiler import inline, kernel
from earmark.simd.lanes import WIDTH, splat, where
from earmark.simd.memory import load_first, peek
from earmark.simd.scratch import store_onward

_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(1024)])


@inline
def _log_factorial(count: float) -> float:
    return _LOG_FACTORIALS[int(count)] if count < len(_LOG_FACTORIALS) else math.lgamma(count + 1)


@kernel
def scores(counts: Floats, log_rates: Floats, rates: Floats, given_total: bool, out: Floats) -> int:
    """Sum `count * log_rate - rate - log(count!)` over the features that are not NaN.

    The tables are (features, states). `given_total` adds the log factorial of the frame's total.
    Returns the first frame with a negative or fractional count, or else -1.
    """
    features, states = rates.shape
    for t in range(len(counts)):
        constant = trials = 0.0
        for d in range(features):
            count = peek(counts, t * features + d)
            if count < 0 or count > np.floor(count):
                return t
            if count > 0:
                constant -= _log_factorial(count)
                trials += count
        if given_total:
            constant += _log_factorial(trials)
        for i in range(0, states, WIDTH):
            left, score = states - i, splat(constant)
            for d in range(features):
                times = splat(peek(counts, t * features + d))
                score += where(times > 0.0, times * load_first(log_rates, d * states + i, left, 0.0), 0.0)
                score -= where(times >= 0.0, load_first(rates, d * states + i, left, 0.0), 0.0)
            store_onward(out, t * states + i, score)
    return -1
