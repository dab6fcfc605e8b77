"""The stationary distributions of a stack of transition matrices, and how they answer to a change in those."""

import math

from earmark.arrays import Floats
from earmark.compiler import inline, kernel

_SINGULAR = 1e-14  # of a pivot, against the rate of moves
_LEAST_SHARE = 1e-15  # rounding hides any smaller one


@inline
def _invert(matrix: Floats, work: Floats) -> float:
    """Leave Kemeny's fundamental matrix in the right half of `work`, and return the rate of moves, or 0 on failure.

    A change `d` to the transitions changes their stationary distribution `p` by `p @ d @ fundamental`.
    """
    states, rate = len(matrix), 1.0 if len(matrix) == 1 else 0.0
    for i in range(states):
        work[i, i] = 0.0
        for j in range(states):
            work[i, states + j] = 1.0 if i == j else 0.0
            if i != j:  # one minus the diagonal would lose rare moves
                work[i, j] = -matrix[i, j]
                work[i, i] += matrix[i, j]
                rate += matrix[i, j] / states
    for i in range(states):
        for j in range(states):
            work[i, j] += rate
    for i in range(states):  # Gauss and Jordan's elimination
        best = i
        for row in range(i, states):
            best = row if abs(work[row, i]) > abs(work[best, i]) else best
        pivot = work[best, i]
        if not abs(pivot) > _SINGULAR * rate:
            return 0.0
        for j in range(2 * states):
            work[best, j], work[i, j] = work[i, j], work[best, j] / pivot
        for row in range(states):
            factor = work[row, i] if row != i else 0.0
            for j in range(2 * states):
                work[row, j] -= factor * work[i, j]
    return rate


@kernel
def solve(matrices: Floats, starts: Floats, work: Floats, shares: Floats, pulls: Floats) -> bool:
    """Write the stationary `shares`, and say whether each matrix has just one such. `work` is (states + 1, 2 * states).

    Unless `starts` is empty, `pulls` gets the gradient of their log probability in the logit of each move, and then a
    bound on its curvature.
    """
    states = shares.shape[1]
    for s in range(len(matrices)):
        rate = _invert(matrices[s], work)
        if not rate:
            return False
        for k in range(states):
            shares[s, k] = 0.0
            for i in range(states):
                shares[s, k] += rate * work[i, states + k]
            shares[s, k] = max(shares[s, k], 0.0)
        for i in range(states if len(starts) else 0):
            for k in range(states):
                work[states, k] = 0.0
                for j in range(states):
                    work[states, k] += matrices[s, i, j] * work[j, states + k]
            for j in range(states):
                gradient = information = count = 0.0
                for k in range(states):
                    change = shares[s, i] * matrices[s, i, j] * (work[j, states + k] - work[states, k])
                    gradient += change * starts[s, k] / max(shares[s, k], _LEAST_SHARE)
                    information += change**2 / max(shares[s, k], _LEAST_SHARE)
                    count += starts[s, k]
                pulls[0, s, i, j], pulls[1, s, i, j] = gradient, abs(gradient) + count * math.sqrt(information)
    return True
