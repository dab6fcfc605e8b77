"""Work on a model's small tables. It recurs every iteration, and NumPy would take several calls for each."""

import math

from earmark.arrays import Bools, Floats
from earmark.compiler import vector_kernel
from earmark.simd.lanes import maximum

NEGLIGIBLE_COUNT = 1e-200  # below this, a state has had no data and keeps what it has
_LOG_ROOT_TAU = math.log(math.tau) / 2


@vector_kernel
def reestimate(old: Floats, counts: Floats, keep_zeros: bool, size: int) -> None:
    """Turn flat `counts` into rows of `size` probabilities, in place."""
    for first in range(0, len(old), size):
        total = 0.0
        for i in range(first, first + size):
            counts[i] = 0.0 if keep_zeros and old[i] == 0 else maximum(counts[i], 0.0)
            total += counts[i]
        for i in range(first, first + size):
            counts[i] = counts[i] / total if total > NEGLIGIBLE_COUNT else old[i]


@vector_kernel
def lay_out_chain(start: Floats, moves: Floats, ends: Floats, is_possible: Bools) -> None:
    """Write the log of `start` as the first row of `ends`, and which `moves` are not zero."""
    for i in range(len(start)):
        ends[0, i] = math.log(start[i])
    for i in range(len(moves)):
        is_possible[i] = moves[i] > 0


@vector_kernel
def log_constants(weights: Floats, whiteners: Floats, constants: Floats) -> None:
    """The `constants` that `gaussian` describes."""
    (states, mixtures), (_, rows, features) = weights.shape, whiteners.shape
    for i in range(states):
        for m in range(mixtures):
            constant = math.log(weights[i, m]) - features * _LOG_ROOT_TAU
            for d in range(features):
                constant += math.log(whiteners[i * mixtures + m, d if rows > 1 else 0, d])
            constants[i, m] = constant


@vector_kernel
def lay_out_symbols(probabilities: Floats, logs: Floats, likelihoods: Floats) -> None:
    """A row for each symbol, and a last one for a missing symbol."""
    states, symbols = probabilities.shape
    for k in range(symbols + 1):
        for i in range(states):
            likelihoods[k, i] = probabilities[i, k] if k < symbols else 1.0
            logs[k, i] = math.log(likelihoods[k, i])
