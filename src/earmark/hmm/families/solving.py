"""M-steps that have no closed form."""

from collections.abc import Callable

import numpy as np
import scipy

from earmark.arrays import Floats
from earmark.hmm.ties import Ties

_ROUNDS = 2


def trigamma(values: Floats) -> Floats:
    return np.asarray(scipy.special.zeta(2, values))


def inverse(function: Callable[[Floats], Floats], rough: Callable[[Floats], Floats], target: Floats) -> Floats:
    """Where a `function` of a positive number reaches `target`, by correcting a `rough` inverse."""
    found = first = rough(target)
    for _ in range(_ROUNDS):
        found = found * first / rough(function(found))
    return found


def scored_by_reciprocal(values: Floats, gradient: Floats, information: Floats, ties: Ties) -> Floats:
    """A step of Fisher's scoring in `1 / values`, for a parameter whose best value may be infinite.

    The likelihood is nearly quadratic there, so a few steps do what takes EM thousands.
    """
    step = ties.ratio(-gradient * values**2, information * values**4)
    return np.asarray(1 / np.maximum(1 / values + step, 1e-300))
