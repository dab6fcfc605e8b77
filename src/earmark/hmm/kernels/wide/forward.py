"""The forward pass: in plain arithmetic while that is exact, in logarithms for the frames where it is not.

Frame `t` owns two rows, its belief and the prediction for the next frame; `in_logs[t]` says in which form.
"""

import math

from earmark.arrays import Bools, Floats, Ints
from earmark.compiler import inline, kernel
from earmark.hmm.kernels.precision import BOOST, FLOOR, LOG_BOOST, faint, needs_logs
from earmark.hmm.kernels.wide.rows import (
    Arcs,
    exponentiate,
    log_sum_of_products,
    multiply,
    recentre,
    rescale,
    row_at,
    take_logs,
    width_of,
)
from earmark.simd.lanes import WIDTH, any_of, first_lanes, load, load_only, maximum, peek, splat, store
from earmark.simd.scratch import store_onward

POSTERIOR, SPARE, FRAMES = 0, 1, 2  # row numbers: the last frame's posterior, scratch, and the frames' own
INEXACT = -1


@inline
def weigh(
    likelihoods: Floats, row: int, threshold: float, work: Floats, source: int, belief: int, width: int
) -> tuple[int, bool]:
    """Turn a prediction into a belief. Return how often it was boosted, or `INEXACT`, and whether any is faint."""
    states, peaks, doubtful = likelihoods.shape[1], splat(0.0), first_lanes(0)
    for i in range(0, width, WIDTH):
        predicted = load(work, source + i)
        likelihood = load_only(likelihoods, row * states + i, first_lanes(states - i))
        doubtful |= faint(predicted, likelihood, threshold)
        peaks = maximum(peaks, predicted * likelihood)
        store(work, belief + i, predicted * likelihood)
    if any_of(peaks > 1 / BOOST):
        return 0, any_of(doubtful)
    for i in range(0, width, WIDTH):
        store(work, belief + i, load(work, belief + i) * BOOST)
    return 1 if any_of(peaks > 1 / BOOST**2) else INEXACT, any_of(doubtful)


@inline
def _linear_step(
    arcs: Arcs, threshold: float, likelihoods: Floats, rows: Ints, t: int, work: Floats, source: int, belief: int
) -> int:
    """Advance one frame. Return how many times the row was boosted, or `INEXACT`."""
    width, states = width_of(arcs), likelihoods.shape[1]
    boosts, doubtful = weigh(likelihoods, peek(rows, t), threshold, work, source, belief, width)
    multiply(arcs, work, belief, belief + width + WIDTH, t)
    if doubtful:
        tiny = first_lanes(0)
        for i in range(0, width, WIDTH):
            tiny |= (load(work, belief + width + WIDTH + i) < FLOOR) & first_lanes(states - i)
        if any_of(tiny) or t == len(rows) - 1:
            return INEXACT
    return boosts


@inline
def _log_step(arcs: Arcs, logs: Floats, row: int, work: Floats, source: int, belief: int) -> float:
    """Advance one frame. Return what was subtracted from the row."""
    width, states = width_of(arcs), logs.shape[1]
    for i in range(0, width, WIDTH):
        store(work, belief + i, load(work, source + i) + load_only(logs, row * states + i, first_lanes(states - i)))
    peak = recentre(work, belief, width)
    for i in range(0, width, WIDTH):
        store(work, belief + width + WIDTH + i, log_sum_of_products(arcs, i, work, belief))
    return peak


@inline
def _fits_linear(work: Floats, row: int, width: int) -> bool:
    unsafe = first_lanes(0)
    for i in range(0, width, WIDTH):
        unsafe |= needs_logs(load(work, row + i))
    return not any_of(unsafe)


@inline
def _finish(ends: Floats, work: Floats, belief: int, logarithmic: bool) -> float:
    """Put the last frame's posterior in its row, and return the log of the mass that may stop there."""
    width = ends.shape[1]
    posterior = row_at(work, width, POSTERIOR)
    if not logarithmic:
        take_logs(work, belief, posterior, width)
    for i in range(0, width, WIDTH):
        store(work, posterior + i, load(work, (belief if logarithmic else posterior) + i) + load(ends, width + i))
    peak = recentre(work, posterior, width)
    exponentiate(work, posterior, posterior, width)
    return peak + math.log(rescale(work, posterior, width, 1.0))


@kernel
def forward(
    arcs: Arcs,
    threshold: float,
    ends: Floats,
    logs: Floats,
    likelihoods: Floats,
    rows: Ints,
    work: Floats,
    in_logs: Bools,
    onward: Floats,
) -> float:
    """Score one sequence. Unless `onward` is empty, it gets the log prediction after the last frame.

    Every frame keeps its rows if `in_logs` is long enough; otherwise two frames' rows take turns.
    """
    width = width_of(arcs)
    wrap = -1 if len(in_logs) >= len(rows) else 1
    source = spare = belief = row_at(work, width, SPARE)
    for i in range(0, width, WIDTH):
        store(work, source + i, load(ends, i))
    logarithmic, offset, boosts = True, 0.0, 0
    for t in range(len(rows)):
        belief = row_at(work, width, FRAMES + 2 * (t & wrap))
        if logarithmic and _fits_linear(work, source, width):
            exponentiate(work, source, spare, width)
            source, logarithmic = spare, False
        if not logarithmic:
            outcome = _linear_step(arcs, threshold, likelihoods, rows, t, work, source, belief)
            if outcome == INEXACT:
                take_logs(work, source, spare, width)
                source, logarithmic = spare, True
            else:
                boosts += outcome
        if logarithmic:
            offset += _log_step(arcs, logs, peek(rows, t), work, source, belief)
            if offset == -math.inf:
                return offset
        in_logs[t & wrap] = logarithmic
        source = belief + width + WIDTH
    mass = _finish(ends, work, belief, logarithmic)
    for i in range(len(onward)):
        onward[i] = (work[source + i] if logarithmic else math.log(work[source + i])) - mass
    return offset - boosts * LOG_BOOST + mass


@kernel
def score(
    arcs: Arcs,
    threshold: float,
    ends: Floats,
    logs: Floats,
    likelihoods: Floats,
    rows: Ints,
    bounds: Ints,
    work: Floats,
    in_logs: Bools,
    out: Floats,
) -> float:
    """As `narrow.score`, for the sequences whose place in `out` holds NaN."""
    count, summed = len(bounds) - 1, 0.0
    for s in range(count):
        if math.isnan(out[s]):
            own = rows[bounds[s] : bounds[s + 1]]
            out[s] = forward(arcs, threshold, ends, logs, likelihoods, own, work, in_logs, out[count:])
        summed += out[s]
    return summed


@kernel
def beliefs(
    arcs: Arcs,
    threshold: float,
    ends: Floats,
    logs: Floats,
    likelihoods: Floats,
    rows: Ints,
    bounds: Ints,
    work: Floats,
    in_logs: Bools,
    out: Floats,
    as_logs: bool,
    found: Floats,
) -> None:
    """As `score`, and write every frame's P(state | frames so far) to `found` or, `as_logs`, that up to a constant."""
    count, width = len(bounds) - 1, width_of(arcs)
    for s in range(count):
        own = rows[bounds[s] : bounds[s + 1]]
        out[s] = forward(arcs, threshold, ends, logs, likelihoods, own, work, in_logs, out[count:])
        for t in range(len(own)):
            belief = row_at(work, width, FRAMES + 2 * t)
            if as_logs and not in_logs[t]:
                take_logs(work, belief, belief, width)
            if not as_logs:
                if in_logs[t]:
                    exponentiate(work, belief, belief, width)
                rescale(work, belief, width, 1.0)
            for i in range(0, width, WIDTH):
                store_onward(found, (bounds[s] + t) * found.shape[1] + i, load(work, belief + i))
