"""A chain's long-run distribution, by Grassmann, Taksar and Heyman's elimination, which subtracts nothing."""

import numpy as np

from earmark.arrays import Floats, normalised
from earmark.hmm.engine.chain import Chain

_BLOCK = 64  # states whose effect on the rest is one matrix product


def stationary(chain: Chain) -> Floats:
    """Find the long-run share of time in each state.

    Parameters
    ----------
    chain
        It may be periodic. If the shares depend on where it starts, they are those from its `start`.

    Returns
    -------
    ndarray
        Shape (states,).
    """
    if not chain.is_normalised:
        raise ValueError("Only a chain whose rows sum to 1 has a stationary distribution.")
    matrix = chain.transitions if isinstance(chain.transitions, np.ndarray) else chain.transitions.toarray()
    if matrix.all():
        return _of_irreducible(matrix)
    from scipy.sparse import csgraph, csr_array

    count, classes = csgraph.connected_components(csr_array(matrix), connection="strong")
    sources, targets = chain.packed.arcs.sources, chain.packed.arcs.targets
    closed = np.setdiff1d(np.arange(count), classes[sources][classes[sources] != classes[targets]])
    members = classes[:, None] == closed
    shares = np.zeros(len(matrix))
    for own, chance in zip(members.T, _absorption(chain.start, matrix, members.astype(np.float64)), strict=True):
        shares[own] = chance * _of_irreducible(matrix[np.ix_(own, own)])
    return shares


def _absorption(start: Floats, matrix: Floats, members: Floats) -> Floats:
    """The chance of ending in each closed class: its share of the time, if arriving there starts the chain again."""
    is_open, count = ~members.any(axis=1), members.shape[1]
    rows = np.vstack([start, matrix[is_open]])
    restarting = np.zeros((1 + count + is_open.sum(),) * 2)  # the start, the classes, and the other states
    restarting[np.r_[0, 1 + count : len(restarting)], 1:] = np.hstack([rows @ members, rows[:, is_open]])
    restarting[1 : 1 + count, 0] = 1
    return normalised(_of_irreducible(restarting)[1 : 1 + count])


def _of_irreducible(matrix: Floats) -> Floats:
    """Remove the states from the last to the second, passing each one's moves on, and then put them back."""
    left = matrix.copy()
    for stop in range(len(left), 1, -_BLOCK):
        first = max(stop - _BLOCK, 1)
        for state in range(stop - 1, first - 1, -1):
            gone = slice(state + 1, stop)
            left[state, :state] += left[state, gone] @ left[gone, :state]
            left[:state, state] += left[:state, gone] @ left[gone, state]
            left[:state, state] /= max(left[state, :state].sum(), 1e-300)
        left[:first, :first] += left[:first, first:stop] @ left[first:stop, :first]
    shares = np.ones(len(left))
    for state in range(1, len(left)):
        shares[state] = shares[:state] @ left[:state, state]
        shares[: state + 1] /= 1 + shares[state]  # as they go, since their ratios can be beyond any float
    return shares
