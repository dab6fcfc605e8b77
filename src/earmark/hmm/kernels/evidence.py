"""Getting observations ready for the recursions."""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import kernel
from earmark.simd.lanes import maximum
from earmark.simd.memory import peek, poke


@kernel
def all_within(symbols: Ints, limit: int) -> bool:
    signs = 0
    for t in range(len(symbols)):
        signs |= peek(symbols, t) | (limit - 1 - peek(symbols, t))
    return signs >= 0


@kernel
def read_symbols(values: Floats, count: int, symbols: Ints) -> int:
    """Write the values as integers, with `count` for NaN. Return the first place that has no symbol, or -1."""
    for t in range(len(values)):
        value = peek(values, t)
        if value < 0 or value >= count or value % 1 > 0:
            return t
        poke(symbols, t, int(value) if value >= 0 else count)
    return -1


@kernel
def split_scores(scores: Floats, peaks: Floats, logs: Floats) -> bool:
    """Write each frame's highest score, and the scores relative to it. Return whether all are below +inf."""
    frames, states = scores.shape
    for t in range(frames):
        peak = -math.inf
        for at in range(t * states, (t + 1) * states):
            if not peek(scores, at) < math.inf:
                return False
            peak = maximum(peak, peek(scores, at))
        peaks[t] = peak = peak if peak > -math.inf else 0.0
        for at in range(t * states, (t + 1) * states):
            poke(logs, at, peek(scores, at) - peak)
    return True
