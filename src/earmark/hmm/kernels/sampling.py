"""Random draws. Callers supply the uniform numbers, so NumPy's generators stay the only source of chance."""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel
from earmark.simd.memory import peek


@inline
def _pick(cumulative: Floats, first: int, size: int, uniform: float) -> int:
    """The first of `size` places whose sum passes `uniform`: a binary search with no branch to mispredict."""
    while size > 1:
        half = size >> 1
        first += half * (peek(cumulative, first + half - 1) <= uniform)
        size -= half
    return first


@kernel
def draw(cumulative: Floats, rows: Ints, uniforms: Floats, out: Ints) -> None:
    """One draw from each of the given rows of a table of cumulative probabilities."""
    size = cumulative.shape[1]
    for t in range(len(rows)):
        out[t] = _pick(cumulative, rows[t] * size, size, uniforms[t]) - rows[t] * size


@kernel
def accumulate(firsts: Ints, weights: Floats) -> None:
    """Turn compressed sparse rows into running sums that end at exactly one, in place."""
    for row in range(len(firsts) - 1):
        for at in range(firsts[row] + 1, firsts[row + 1]):
            weights[at] += weights[at - 1]
        for at in range(firsts[row], firsts[row + 1]):
            weights[at] /= weights[firsts[row + 1] - 1]


@kernel
def walk(firsts: Ints, targets: Ints, cumulative: Floats, length: int, uniforms: Floats, out: Ints) -> None:
    """Markov chains of `length` steps, end to end, on compressed sparse rows. The last row is the start's."""
    for first in range(0, len(out), length):
        state = len(firsts) - 2
        for t in range(first, first + length):
            at = peek(firsts, state)
            out[t] = state = peek(targets, _pick(cumulative, at, peek(firsts, state + 1) - at, uniforms[t]))


@kernel
def trace_back(
    firsts: Ints, sources: Ints, logs: Floats, beliefs: Floats, bounds: Ints, uniforms: Floats, work: Floats, out: Ints
) -> None:
    """Draw paths from their posterior, last frame first, given the forward pass's log beliefs.

    Compressed sparse row `j` has the log probabilities of moving to `j`, and the last row those of stopping.
    """
    for draw_number in range(len(out)):
        for s in range(len(bounds) - 1):
            state = len(firsts) - 2
            for t in range(bounds[s + 1] - 1, bounds[s] - 1, -1):
                first, size, peak, mass = firsts[state], firsts[state + 1] - firsts[state], -math.inf, 0.0
                for at in range(first, first + size):
                    peak = max(peak, beliefs[t, sources[at]] + logs[at])
                for at in range(first, first + size):
                    mass += math.exp(beliefs[t, sources[at]] + logs[at] - peak)
                    work[at - first] = mass
                out[draw_number, t] = state = sources[first + _pick(work, 0, size, uniforms[draw_number, t] * mass)]


@kernel
def autoregress(slopes: Floats, states: Ints, values: Floats) -> None:
    """Add to `values`, which are (paths, frames, features), what their own earlier frames contribute.

    `slopes` is (states, features, lags, features), and `states` is (paths, frames).
    """
    _, features, lags, _ = slopes.shape
    for path in range(len(values)):
        for t in range(values.shape[1]):
            for feature in range(features):
                for lag in range(min(lags, t)):
                    for other in range(features):
                        slope = slopes[states[path, t], feature, lag, other]
                        values[path, t, feature] += slope * values[path, t - 1 - lag, other]
