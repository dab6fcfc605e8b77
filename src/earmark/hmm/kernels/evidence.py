"""Getting observations ready for the recursions."""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import kernel
from earmark.hmm.kernels.precision import LEAST_LIKELIHOOD
from earmark.simd.elementary import exp
from earmark.simd.lanes import (
    WIDTH,
    any_of,
    first_lanes,
    highest,
    load_only,
    maximum,
    peek,
    splat,
    store_only,
    where,
)


@kernel
def all_within(symbols: Ints, limit: int) -> bool:
    signs = 0
    for t in range(len(symbols)):
        signs |= peek(symbols, t) | (limit - 1 - peek(symbols, t))
    return signs >= 0


@kernel
def split_scores(scores: Floats, peaks: Floats, logs: Floats, likelihoods: Floats) -> int:
    """Write each frame's highest score, the scores relative to it and, unless empty, their exponentials.

    Returns the first frame that has a score of NaN or +inf, or else -1.
    """
    frames, states = scores.shape
    for t in range(frames):
        highs = splat(-math.inf)
        for i in range(0, states, WIDTH):
            live = first_lanes(states - i)
            row = load_only(scores, t * states + i, live)
            if any_of(where(row < math.inf, 0.0, 1.0) > 0.0):
                return t
            highs = maximum(highs, where(live, row, -math.inf))
        peak = highest(highs)
        peaks[t] = peak = peak if peak > -math.inf else 0.0
        for i in range(0, states, WIDTH):
            live = first_lanes(states - i)
            store_only(logs, t * states + i, load_only(scores, t * states + i, live) - peak, live)
    for at in range(0, likelihoods.size, WIDTH):
        live = first_lanes(likelihoods.size - at)
        row = load_only(logs, at, live)
        store_only(likelihoods, at, where(row > -math.inf, maximum(exp(row), LEAST_LIKELIHOOD), 0.0), live)
    return -1
