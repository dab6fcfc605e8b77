"""Which moves are allowed, as a mask of (states, states)."""

import numpy as np
import scipy

from earmark.arrays import Bools, Floats, normalised


def left_to_right(n_states: int, skips: int = 0) -> Bools:
    """The topology in which a state may stay, move on, or jump over up to `skips` states."""
    steps = np.arange(n_states) - np.arange(n_states)[:, None]
    return (steps >= 0) & (steps <= skips + 1)


def is_left_to_right(allowed: Bools) -> bool:
    return not np.tril(allowed, -1).any() and bool(np.diagonal(allowed, 1).all())


def even_start(allowed: Bools) -> Floats:
    """Uniform or, where no move leads back, over the states that nothing leads to."""
    if np.tril(allowed, -1).any():
        return np.full(len(allowed), 1 / len(allowed))
    return normalised(np.triu(allowed, 1).sum(axis=0) == 0)


def is_connected(allowed: Bools) -> bool:
    """Whether every state can reach every other."""
    return bool(allowed.all() or scipy.sparse.csgraph.connected_components(allowed, connection="strong")[0] == 1)


def without_stays(allowed: Bools) -> Bools:
    """The moves to other states. One that has none still stays."""
    moves = allowed & ~np.eye(len(allowed), dtype=np.bool_)
    return np.asarray(moves | np.diag(~moves.any(axis=1)))
