"""Work on a model's small tables. It recurs every iteration, and NumPy would take several calls for each."""

import math

from earmark.arrays import Floats
from earmark.compiler import kernel
from earmark.simd.lanes import WIDTH

NEGLIGIBLE_COUNT = 1e-200  # below this, a state has had no data and keeps what it has


@kernel
def reestimate(old: Floats, counts: Floats, keep_zeros: bool, size: int) -> None:
    """Turn flat `counts` into rows of `size` probabilities, in place."""
    for first in range(0, len(old), size):
        total = 0.0
        for i in range(first, first + size):
            counts[i] = 0.0 if keep_zeros and old[i] == 0 else max(counts[i], 0.0)
            total += counts[i]
        for i in range(first, first + size):
            counts[i] = counts[i] / total if total > NEGLIGIBLE_COUNT else old[i]


@kernel
def lay_out_chain(start: Floats, may_end: Floats, moves: Floats, ends: Floats, matrices: Floats) -> float:
    """Fill `ends` and, for few enough states, `matrices`, as `narrow` describes them. Return the least transition.

    `moves` is the flattened matrix. With more states it need only have the entries that are not zero.
    """
    states, least = len(start), 1.0
    for i in range(ends.shape[1]):
        ends[0, i] = math.log(start[i]) if i < states else -math.inf
        ends[1, i] = math.log(may_end[i] if len(may_end) else 1.0) if i < states else -math.inf
    for at in range(len(moves)):
        least = moves[at] if 0 < moves[at] < least else least
    for i in range(WIDTH if states <= WIDTH else 0):
        for j in range(WIDTH):
            move = moves[i * states + j] if i < states and j < states else 0.0
            matrices[0, i, j] = matrices[1, j, i] = move
            matrices[2, i, j] = math.log(move) if move else -math.inf
    return least


@kernel
def lay_out_symbols(probabilities: Floats, logs: Floats, likelihoods: Floats) -> None:
    """A row for each symbol, and a last one for a missing symbol."""
    states, symbols = probabilities.shape
    for k in range(symbols + 1):
        for i in range(states):
            likelihoods[k, i] = probabilities[i, k] if k < symbols else 1.0
            logs[k, i] = math.log(likelihoods[k, i])
