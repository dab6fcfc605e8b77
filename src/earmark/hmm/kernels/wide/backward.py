"""The backward pass. It splits each state's occupancy among its predecessors, so nothing can underflow."""

import math

from earmark.arrays import Bools, Floats, Ints
from earmark.compiler import inline, kernel
from earmark.hmm.kernels.occupancy import record
from earmark.hmm.kernels.precision import FLOOR, LOWEST
from earmark.hmm.kernels.wide.forward import FRAMES, POSTERIOR, SPARE, forward
from earmark.hmm.kernels.wide.rows import Arcs, inputs, multiply, rescale, row_at, terms_of, width_of
from earmark.simd.elementary import exp
from earmark.simd.lanes import WIDTH, first_lanes, load, maximum, splat, store

_BATCH = 16  # frames whose transitions are counted together, while they are in the nearest cache


@inline
def _linear_step(reverse: Arcs, work: Floats, belief: int, later: int, earlier: int, t: int) -> None:
    """Leaves the ratio of occupancy to prediction in the prediction's row, for `_count`."""
    width = width_of(reverse)
    ratio = belief + width + WIDTH
    for i in range(0, width, WIDTH):
        store(work, ratio + i, load(work, later + i) * (1.0 / maximum(load(work, ratio + i), FLOOR)))
    multiply(reverse, work, ratio, earlier, t)
    for i in range(0, width, WIDTH):
        store(work, earlier + i, load(work, earlier + i) * load(work, belief + i))


@inline
def _log_step(reverse: Arcs, work: Floats, belief: int, later: int, earlier: int, counts: Floats) -> None:
    """Counts its own transitions, and leaves zeros in the frame's rows so that `_count` adds nothing."""
    width = width_of(reverse)
    predicted = belief + width + WIDTH
    for i in range(0, width, WIDTH):
        share = splat(0.0)
        first, stop = terms_of(reverse, i)
        for term in range(first, stop):
            arrival = load(work, belief + i) + load(reverse[3], term * WIDTH)
            flow = exp(arrival - maximum(inputs(reverse, term, work, predicted), LOWEST))
            flow *= inputs(reverse, term, work, later)
            share += flow
            if len(counts):
                store(counts, term * WIDTH, load(counts, term * WIDTH) + flow)
        store(work, earlier + i, share)
    for i in range(0, width, WIDTH):
        store(work, belief + i, splat(0.0))
        store(work, predicted + i, splat(0.0))


@inline
def _count(reverse: Arcs, work: Floats, belief: int, frames: int, counts: Floats) -> None:
    """Add the expected transitions out of `frames` frames, the first of which has its rows at `belief`."""
    width = width_of(reverse)
    ahead = width + WIDTH
    for i in range(0, width, WIDTH):
        term, stop = terms_of(reverse, i)
        while term < stop:
            # Two terms share each load of the belief. An odd one out is paired with itself.
            other = min(term + 1, stop - 1)
            a = b = splat(0.0)
            for t in range(frames):
                row = belief + 2 * ahead * t
                source = load(work, row + i)
                a += source * inputs(reverse, term, work, row + ahead)
                b += source * inputs(reverse, other, work, row + ahead)
            a = load(counts, term * WIDTH) + a * load(reverse[2], term * WIDTH)
            b = load(counts, other * WIDTH) + b * load(reverse[2], other * WIDTH)
            store(counts, term * WIDTH, a)
            store(counts, other * WIDTH, b)
            term += 2


@kernel
def smooth(
    arcs: Arcs,
    reverse: Arcs,
    threshold: float,
    ends: Floats,
    logs: Floats,
    likelihoods: Floats,
    rows: Ints,
    bounds: Ints,
    weights: Floats,
    work: Floats,
    in_logs: Bools,
    out: Floats,
    occupancy: Floats,
    by_row: bool,
    counts: Floats,
) -> float:
    """Score and smooth the sequences whose place in `out` holds NaN; return the sum of `out`.

    Unless `counts` is empty, it gains the transition counts, laid out as the terms of `reverse`, and
    after those the start counts. `weights` may be empty.
    """
    width, states, summed = width_of(arcs), logs.shape[1], 0.0
    for s in range(len(bounds) - 1):
        first, length, due = bounds[s], bounds[s + 1] - bounds[s], math.isnan(out[s])
        if due:
            own = rows[first : first + length]
            out[s] = forward(arcs, threshold, ends, logs, likelihoods, own, work, in_logs, out[:0])
        summed += out[s]
        weight = weights[s] if len(weights) else 1.0
        if not due or out[s] == -math.inf or weight == 0:
            continue
        later, earlier, counted = row_at(work, width, POSTERIOR), row_at(work, width, SPARE), length - 1
        rescale(work, later, width, weight)
        for t in range(length - 1, -1, -1):
            for i in range(0, width, WIDTH):
                record(occupancy, by_row, rows, first + t, i, load(work, later + i), first_lanes(states - i))
            if t == 0:
                break
            belief = row_at(work, width, FRAMES + 2 * (t - 1))
            if in_logs[t - 1]:
                _log_step(reverse, work, belief, later, earlier, counts)
                rescale(work, earlier, width, weight)  # logarithms far below zero round coarsely
            else:
                _linear_step(reverse, work, belief, later, earlier, t)
            later, earlier = earlier, later
            if len(counts) and (t - 1) % _BATCH == 0:
                _count(reverse, work, belief, counted - (t - 1), counts)
                counted = t - 1
        if len(counts):
            for i in range(0, width, WIDTH):
                at = len(reverse[1]) * WIDTH + i
                store(counts, at, load(counts, at) + load(work, later + i))
    return summed
