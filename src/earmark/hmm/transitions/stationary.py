"""A start that is the stationary distribution of the transition matrix, and so has a say in its estimate."""

import numpy as np

from earmark.arrays import Floats, for_kernels
from earmark.hmm.kernels import stationary


def _solved(matrices: Floats, starts: Floats) -> tuple[Floats, Floats]:
    count, states, _ = matrices.shape
    shares, pulls = np.empty((count, states)), np.empty((2, len(starts), states, states))
    if not stationary.solve(for_kernels(matrices), starts, np.empty((states + 1, 2 * states)), shares, pulls):
        raise ValueError("start is 'stationary', but transmat_ has groups of states that never meet.")
    return shares, pulls


def stationary_starts(matrices: Floats) -> Floats:
    """Of a stack of matrices."""
    return _solved(matrices, np.empty((0, 0)))[0]


def pull_of_starts(matrices: Floats, starts: Floats) -> Floats:
    """For each matrix and its expected `starts`, their log probability's gradient in each logit, and its curvature."""
    return _solved(matrices, for_kernels(starts))[1]
