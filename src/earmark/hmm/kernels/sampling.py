"""Random draws. Callers supply the uniform numbers, so NumPy's generators stay the only source of chance."""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel
from earmark.hmm.kernels.lanes import peek


@inline
def _pick(cumulative: Floats, row: int, uniform: float) -> int:
    """The first place in a row whose sum passes `uniform`: a binary search with no branch to mispredict."""
    size: int = cumulative.shape[1]
    start = found = row * size
    while size > 1:
        half = size >> 1
        found += half * (peek(cumulative, found + half - 1) <= uniform)
        size -= half
    return found - start


@kernel
def draw(cumulative: Floats, rows: Ints, uniforms: Floats, out: Ints) -> None:
    """One draw from each of the given rows of a table of cumulative probabilities."""
    for t in range(len(rows)):
        out[t] = _pick(cumulative, rows[t], uniforms[t])


@kernel
def walk(cumulative: Floats, length: int, uniforms: Floats, out: Ints) -> None:
    """Markov chains of `length` steps, end to end. The last row of `cumulative` is the start's."""
    for first in range(0, len(out), length):
        state = len(cumulative) - 1
        for t in range(first, first + length):
            out[t] = state = _pick(cumulative, state, uniforms[t])


@kernel
def trace_back(beliefs: Floats, log_into: Floats, bounds: Ints, uniforms: Floats, work: Floats, out: Ints) -> None:
    """Draw paths from their posterior, last frame first, given the forward pass's log beliefs.

    `log_into[j]` holds the log probabilities of moving to `j`; its last row holds those of stopping.
    """
    states = beliefs.shape[1]
    for draw_number in range(len(out)):
        for s in range(len(bounds) - 1):
            state = states
            for t in range(bounds[s + 1] - 1, bounds[s] - 1, -1):
                peak, mass = -math.inf, 0.0
                for i in range(states):
                    peak = max(peak, beliefs[t, i] + log_into[state, i])
                for i in range(states):
                    mass += math.exp(beliefs[t, i] + log_into[state, i] - peak)
                    work[0, i] = mass
                out[draw_number, t] = state = _pick(work, 0, uniforms[draw_number, t] * mass)
