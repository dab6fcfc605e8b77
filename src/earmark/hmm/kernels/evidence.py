"""Getting observations ready for the recursions."""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel
from earmark.hmm.kernels.precision import LEAST_LIKELIHOOD
from earmark.simd.elementary import exp
from earmark.simd.lanes import (
    TILE,
    WIDTH,
    Lanes,
    any_of,
    first_lanes,
    highest,
    load_only,
    load_tile,
    maximum,
    peek,
    splat,
    store,
    where,
)
from earmark.simd.scratch import store_onward


@kernel
def all_within(symbols: Ints, limit: int) -> bool:
    signs = 0
    for t in range(len(symbols)):
        signs |= peek(symbols, t) | (limit - 1 - peek(symbols, t))
    return signs >= 0


@inline
def _likelihoods(logs: Lanes) -> Lanes:
    return where(logs > -math.inf, maximum(exp(logs), LEAST_LIKELIHOOD), 0.0)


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
            store_onward(logs, t * states + i, load_only(scores, t * states + i, first_lanes(states - i)) - peak)
    in_tiles = likelihoods.size - likelihoods.size % TILE
    for at in range(0, in_tiles, TILE):
        store(likelihoods, at, _likelihoods(load_tile(logs, at)))
    for at in range(in_tiles, likelihoods.size, WIDTH):
        store_onward(likelihoods, at, _likelihoods(load_only(logs, at, first_lanes(likelihoods.size - at))))
    return -1
