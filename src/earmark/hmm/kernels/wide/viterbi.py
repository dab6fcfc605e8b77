"""The most probable path. It keeps scores, not back pointers: only the winner's origins are ever worked out."""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel
from earmark.hmm.kernels.precision import RECENTRE_BELOW
from earmark.hmm.kernels.wide.rows import SHIFTED, Arcs, max_of_sums, recentre, row_at, terms_of, width_of
from earmark.simd.lanes import WIDTH, any_of, first_lanes, load, load_only, maximum, peek, splat, store


@inline
def _origin(arcs: Arcs, state: int, work: Floats, row: int) -> int:
    position = state & (WIDTH - 1)
    shift = position if arcs[4] == SHIFTED else 0
    first, stop = terms_of(arcs, state)
    best, origin = -math.inf, 0
    for term in range(first, stop):
        source = peek(arcs[1], term) + shift
        arrival = peek(work, row + source) + peek(arcs[3], term * WIDTH + position)
        origin = source if arrival >= best else origin
        best = arrival if arrival > best else best
    return origin


@kernel
def viterbi(
    arcs: Arcs, ends: Floats, logs: Floats, rows: Ints, bounds: Ints, work: Floats, out: Floats, path: Ints
) -> float:
    """As `narrow.viterbi`."""
    width, states, summed = width_of(arcs), logs.shape[1], 0.0
    for s in range(len(bounds) - 1):
        first, length, offset = bounds[s], bounds[s + 1] - bounds[s], 0.0
        row = 0
        for t in range(length):
            previous, row, peaks = row, row_at(work, width, t), splat(-math.inf)
            for i in range(0, width, WIDTH):
                best = max_of_sums(arcs, i, work, previous) if t else load(ends, i)
                best += load_only(logs, peek(rows, first + t) * states + i, first_lanes(states - i))
                peaks = maximum(peaks, best)
                store(work, row + i, best)
            if not any_of(peaks > RECENTRE_BELOW):
                offset += recentre(work, row, width)
        peak, state = -math.inf, 0
        for i in range(states):
            if work[row + i] + ends[1, i] > peak:
                peak, state = work[row + i] + ends[1, i], i
        out[s] = peak + offset
        summed += out[s]
        if peak > -math.inf:
            for t in range(length - 1, 0, -1):
                path[first + t] = state
                state = _origin(arcs, state, work, row_at(work, width, t - 1))
            path[first] = state
    return summed
