"""The recursions for up to eight states, where a whole row stays in one register.

These use plain arithmetic only. A sequence for which that is not provably exact (see `precision`) gets
NaN for its score, and the caller hands it to the general kernels in `wide`.

`matrices` stacks the transitions, their transpose and their logarithms, each padded to 8 x 8.
`ends` stacks the log probabilities of starting and of being allowed to stop.
"""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel
from earmark.hmm.kernels.occupancy import record
from earmark.hmm.kernels.precision import BOOST, FLOOR, LOG_BOOST, RECENTRE_BELOW, faint, needs_logs
from earmark.simd.elementary import exp, log
from earmark.simd.lanes import (
    WIDTH,
    Lanes,
    any_of,
    first_lanes,
    highest,
    lane,
    load,
    load_only,
    maximum,
    peek,
    splat,
    store,
    store_as_bytes,
    total,
    where,
)

_FORWARD, _BACKWARD, _LOGS = 0, WIDTH * WIDTH, 2 * WIDTH * WIDTH
_HALF = WIDTH // 2


@inline
def _times_four_rows(row: Lanes, matrices: Floats, matrix: int, i: int) -> Lanes:
    at = matrix + i * WIDTH
    upper = lane(row, i) * load(matrices, at) + lane(row, i + 1) * load(matrices, at + WIDTH)
    lower = lane(row, i + 2) * load(matrices, at + 2 * WIDTH) + lane(row, i + 3) * load(matrices, at + 3 * WIDTH)
    return upper + lower


@inline
def _times(row: Lanes, matrices: Floats, matrix: int, states: int) -> Lanes:
    product = _times_four_rows(row, matrices, matrix, 0)
    return product + _times_four_rows(row, matrices, matrix, _HALF) if states > _HALF else product


@inline
def _forward(
    matrices: Floats, threshold: float, start: Lanes, end: Lanes, likelihoods: Floats, rows: Ints, beliefs: Floats
) -> tuple[float, Lanes, Lanes]:
    """One sequence's score, last posterior and next prediction. Fills `beliefs` unless it is empty."""
    states = likelihoods.shape[1]
    live = first_lanes(states)
    belief = predicted = start
    boosts, doubtful = 0, False
    for t in range(len(rows)):
        likelihood = load_only(likelihoods, peek(rows, t) * states, live)
        doubtful = any_of(faint(predicted, likelihood, threshold))
        belief = predicted * likelihood
        if not any_of(belief > 1 / BOOST):
            belief *= BOOST
            boosts += 1
            if not any_of(belief > 1 / BOOST):
                return math.nan, start, start
        predicted = _times(belief, matrices, _FORWARD, states)
        if doubtful and any_of((predicted < FLOOR) & live):
            return math.nan, start, start
        if len(beliefs):
            store(beliefs, t * states, belief)  # the next row overwrites the zeros past this one's end
    mass = total(belief * end)
    if mass < FLOOR:
        return math.nan, start, start
    return math.log(mass) - boosts * LOG_BOOST, belief * end / mass, predicted / mass


@kernel
def score(
    matrices: Floats, threshold: float, ends: Floats, likelihoods: Floats, rows: Ints, bounds: Ints, out: Floats
) -> float:
    """Write each sequence's score to `out`, and return their sum.

    If `out` has room after the scores, the log prediction that follows the last frame goes there.
    """
    count, summed = len(bounds) - 1, 0.0
    start, end = exp(load(ends, 0)), exp(load(ends, WIDTH))
    unsafe = any_of(needs_logs(load(ends, 0)))
    predicted = start
    for s in range(count):
        own = rows[bounds[s] : bounds[s + 1]]
        value, _, predicted = _forward(matrices, threshold, start, end, likelihoods, own, out[:0])
        out[s] = math.nan if unsafe else value
        summed += out[s]
    if len(out) > count:
        store(out, count, log(predicted))
    return summed


@inline
def _add_four_rows(flows: Floats, belief: Lanes, ratio: Lanes, first: int) -> None:
    for i in range(first, first + _HALF):
        store(flows, i * WIDTH, load(flows, i * WIDTH) + lane(belief, i) * ratio)


@kernel
def smooth(
    matrices: Floats,
    threshold: float,
    ends: Floats,
    likelihoods: Floats,
    rows: Ints,
    bounds: Ints,
    weights: Floats,
    beliefs: Floats,
    out: Floats,
    occupancy: Floats,
    by_row: bool,
    flows: Floats,
) -> float:
    """As `score`, and go backward, splitting each state's occupancy among its predecessors.

    Unless `flows` is empty, its first eight rows gain the transition counts divided by the transition
    probabilities, and its ninth the start counts. `weights` may be empty.
    """
    states, summed = likelihoods.shape[1], 0.0
    live = first_lanes(states)
    start, end = exp(load(ends, 0)), exp(load(ends, WIDTH))
    unsafe = any_of(needs_logs(load(ends, 0)))
    for s in range(len(bounds) - 1):
        first, last = bounds[s], bounds[s + 1] - 1
        value, share, _ = _forward(matrices, threshold, start, end, likelihoods, rows[first : last + 1], beliefs)
        out[s] = math.nan if unsafe else value
        summed += out[s]
        if math.isnan(out[s]):
            continue
        if len(weights):
            share *= weights[s]
        for t in range(last, first, -1):
            record(occupancy, by_row, rows, t, 0, share, live)
            belief = load_only(beliefs, (t - 1 - first) * states, live)
            ratio = share * (1.0 / maximum(_times(belief, matrices, _FORWARD, states), FLOOR))
            share = belief * _times(ratio, matrices, _BACKWARD, states)
            if len(flows):
                _add_four_rows(flows, belief, ratio, 0)
                if states > _HALF:
                    _add_four_rows(flows, belief, ratio, _HALF)
        record(occupancy, by_row, rows, first, 0, share, live)
        if len(flows):
            store(flows, WIDTH * WIDTH, load(flows, WIDTH * WIDTH) + share)
    return summed


@kernel
def add_counts(matrices: Floats, flows: Floats, counts: Floats) -> None:
    """Add the transition counts, and then the start counts, that `smooth` left in `flows`."""
    states = counts.shape[1]
    for j in range(states):
        counts[states, j] += flows[WIDTH, j]
        for i in range(states):
            counts[i, j] += flows[i, j] * matrices[0, i, j]


@inline
def _better(left: tuple[Lanes, Lanes], right: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    return maximum(left[0], right[0]), where(left[0] > right[0], left[1], right[1])


@inline
def _arrival(best: Lanes, matrices: Floats, i: int) -> tuple[Lanes, Lanes]:
    return lane(best, i) + load(matrices, _LOGS + i * WIDTH), splat(float(i))


@inline
def _best_of_four(best: Lanes, matrices: Floats, i: int) -> tuple[Lanes, Lanes]:
    upper = _better(_arrival(best, matrices, i), _arrival(best, matrices, i + 1))
    return _better(upper, _better(_arrival(best, matrices, i + 2), _arrival(best, matrices, i + 3)))


@kernel
def viterbi(matrices: Floats, ends: Floats, logs: Floats, rows: Ints, bounds: Ints, out: Floats, path: Ints) -> float:
    """Write each sequence's best path to `path` and its log probability to `out`; return their sum."""
    states, summed = logs.shape[1], 0.0
    live = first_lanes(states)
    for s in range(len(bounds) - 1):
        first, last = bounds[s], bounds[s + 1] - 1
        best, offset = load(ends, 0) + load_only(logs, peek(rows, first) * states, live), 0.0
        for t in range(first + 1, last + 1):
            if not any_of(best > RECENTRE_BELOW) and any_of(best > -math.inf):
                peak = highest(best)
                best, offset = best - peak, offset + peak
            arrivals = _best_of_four(best, matrices, 0)
            if states > _HALF:
                arrivals = _better(arrivals, _best_of_four(best, matrices, _HALF))
            best = arrivals[0] + load_only(logs, peek(rows, t) * states, live)
            store_as_bytes(path, t, arrivals[1])  # a frame's back pointers fit where its state will go
        best += load(ends, WIDTH)
        peak, state = highest(best), 0
        while lane(best, state) < peak:
            state += 1
        out[s] = peak + offset
        summed += out[s]
        for t in range(last, first - 1, -1):
            path[t], state = state, (peek(path, t) >> (8 * state)) & (WIDTH - 1)
    return summed
