"""A multinomial logit for each row of a transition matrix, eight frames at a time.

`terms` is (1 + covariates, frames), with ones first. `logs` and `counts` are (states, states, frames).
"""

import math

from earmark.arrays import Floats
from earmark.compiler import kernel
from earmark.simd.elementary import exp, log
from earmark.simd.lanes import WIDTH, maximum, splat
from earmark.simd.memory import load, load_first, store, store_first


@kernel
def log_probabilities(coefficients: Floats, terms: Floats, logs: Floats) -> None:
    """`coefficients` is (states, states, terms). A move that never happens has an intercept of -inf."""
    states, _, frames = logs.shape
    for i in range(states):
        for t in range(0, frames, WIDTH):
            left, peak, mass = frames - t, splat(-math.inf), splat(0.0)
            for j in range(states):
                logit = splat(coefficients[i, j, 0])
                for r in range(1, len(terms)):
                    logit += coefficients[i, j, r] * load_first(terms, r * frames + t, left, 0.0)
                store_first(logs, (i * states + j) * frames + t, logit, left)
                peak = maximum(peak, logit)
            for j in range(states):
                mass += exp(load_first(logs, (i * states + j) * frames + t, left, 0.0) - peak)
            excess = log(mass)
            for j in range(states):
                at = (i * states + j) * frames + t
                store_first(logs, at, load_first(logs, at, left, 0.0) - peak - excess, left)


@kernel
def add_derivatives(terms: Floats, logs: Floats, counts: Floats, work: Floats, sums: Floats) -> None:
    """Add to `sums`, which is (states, size, size + 1, lanes), each row's information and, last, its gradient.

    A row has `size` coefficients, move by move, and `work` has a vector for each.
    """
    (states, _, frames), width, size = logs.shape, len(terms), sums.shape[1]
    for i in range(states):
        for t in range(0, frames, WIDTH):
            left, leaving = frames - t, splat(0.0)
            for j in range(states):
                leaving += load_first(counts, (i * states + j) * frames + t, left, 0.0)
                chance = exp(load_first(logs, (i * states + j) * frames + t, left, 0.0))
                for r in range(width):
                    store(work, (j * width + r) * WIDTH, chance * load_first(terms, r * frames + t, left, 0.0))
            for j in range(states):
                count = load_first(counts, (i * states + j) * frames + t, left, 0.0)
                for r in range(width):
                    row, expected = (
                        (i * size + j * width + r) * (size + 1),
                        leaving * load(work, (j * width + r) * WIDTH),
                    )
                    for column in range(size):
                        at = (row + column) * WIDTH
                        store(sums, at, load(sums, at) - expected * load(work, column * WIDTH))
                    for other in range(width):
                        at = (row + j * width + other) * WIDTH
                        store(sums, at, load(sums, at) + expected * load_first(terms, other * frames + t, left, 0.0))
                    at = (row + size) * WIDTH
                    store(sums, at, load(sums, at) + count * load_first(terms, r * frames + t, left, 0.0) - expected)
