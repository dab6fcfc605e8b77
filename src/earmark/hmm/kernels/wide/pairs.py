"""Scoring two sequences at once under a large matrix with no zeros, where fetching the matrix is most of the work.

With every transition well above zero, no prediction can come near the floor, so plain arithmetic is exact.
Where the shorter sequence is about to end, or a frame is too improbable, `forward` takes over.
"""

import math

from earmark.arrays import Bools, Floats, Ints
from earmark.compiler import inline, kernel
from earmark.hmm.kernels.precision import LOG_BOOST
from earmark.hmm.kernels.wide.forward import INEXACT, forward, weigh
from earmark.hmm.kernels.wide.rows import Arcs, exponentiate, row_at, terms_of, width_of
from earmark.simd.lanes import WIDTH, load, peek, splat, store

FEWEST_STATES, LEAST_TRANSITION = 72, 1e-100  # a smaller matrix stays in the nearest cache


@inline
def _multiply_both(arcs: Arcs, work: Floats, row: int, target: int, apart: int) -> None:
    """As `multiply`, for the rows at `row` and `row + apart`. The last blocks may be done twice."""
    weights, width = arcs[2], width_of(arcs)
    for step in range(0, width, 3 * WIDTH):
        state = min(step, width - 3 * WIDTH)
        first, stop = terms_of(arcs, state)
        block = (stop - first) * WIDTH
        a = b = c = d = e = f = splat(0.0)
        for source in range(stop - first):
            x, y, at = peek(work, row + source), peek(work, row + apart + source), (first + source) * WIDTH
            u, v, w = load(weights, at), load(weights, at + block), load(weights, at + 2 * block)
            a, b, c, d, e, f = a + x * u, b + x * v, c + x * w, d + y * u, e + y * v, f + y * w
        for at, u, v, w in (target + state, a, b, c), (target + apart + state, d, e, f):
            store(work, at, u)
            store(work, at + WIDTH, v)
            store(work, at + 2 * WIDTH, w)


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
    resumed: Floats,
    out: Floats,
) -> None:
    """Score each whole pair of sequences into `out`. `resumed` is scratch, holding two copies of `ends`."""
    width = width_of(arcs)
    predicted, belief, apart = row_at(work, width, 0), row_at(work, width, 2), width + WIDTH
    for s in range(0, len(bounds) - 2, 2):
        for i in range(0, width, WIDTH):
            store(work, predicted + i, load(ends, i))
        exponentiate(work, predicted, predicted + apart, width)
        exponentiate(work, predicted, predicted, width)
        done = boosts = other_boosts = 0
        while done < min(bounds[s + 1] - bounds[s], bounds[s + 2] - bounds[s + 1]) - 1:
            one = weigh(likelihoods, rows[bounds[s] + done], threshold, work, predicted, belief, width)[0]
            other = weigh(
                likelihoods, rows[bounds[s + 1] + done], threshold, work, predicted + apart, belief + apart, width
            )[0]
            if one == INEXACT or other == INEXACT:
                break
            _multiply_both(arcs, work, belief, predicted, apart)
            done, boosts, other_boosts = done + 1, boosts + one, other_boosts + other
        for k in range(2):
            for i in range(width):
                resumed[k, 0, i] = math.log(work[predicted + k * apart + i]) if done else ends[0, i]
        for k in range(2):
            rest = rows[bounds[s + k] + done : bounds[s + k + 1]]
            out[s + k] = forward(arcs, threshold, resumed[k], logs, likelihoods, rest, work, in_logs, out[:0])
            out[s + k] -= (other_boosts if k else boosts) * LOG_BOOST
