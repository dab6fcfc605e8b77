"""A start that is the stationary distribution of the transition matrix, and so has a say in its estimate."""

import numpy as np

from earmark.arrays import Floats, normalised

_LEAST = 1e-15  # rounding hides any smaller share


def _solved(matrices: Floats) -> tuple[Floats, Floats]:
    """Of (..., states, states): the stationary distributions, and Kemeny's fundamental matrices.

    A change `d` to a matrix changes its distribution `p` by `p @ d @ fundamental`.
    """
    identity = np.eye(matrices.shape[-1])
    leaving = (moves := matrices * (1 - identity)).sum(axis=-1, keepdims=True)
    rate = leaving.mean(axis=-2, keepdims=True) + (len(identity) == 1)  # of the same size, however rare the moves are
    try:
        fundamental = np.linalg.inv(leaving * identity - moves + rate)
    except np.linalg.LinAlgError:
        raise ValueError("start is 'stationary', but transmat_ has groups of states that never meet.") from None
    return normalised(np.maximum((rate * fundamental).sum(axis=-2), 0)), fundamental


def stationary_starts(matrices: Floats) -> Floats:
    return _solved(matrices)[0]


def pull_of_starts(matrices: Floats, starts: Floats) -> tuple[Floats, Floats]:
    """The gradient of the log probability of the expected `starts` in each row's logits, and a bound on its curvature."""
    shares, fundamental = _solved(matrices)
    shares, ahead = np.maximum(shares, _LEAST), matrices @ fundamental
    flows, wanted = shares[..., None] * matrices, (starts / shares)[..., None]
    gradient = flows * ((fundamental @ wanted).mT - ahead @ wanted)
    here, there = ahead / np.sqrt(shares)[..., None, :], fundamental / np.sqrt(shares)[..., None, :]
    distances = np.vecdot(here, here)[..., None] + np.vecdot(there, there)[..., None, :] - 2 * here @ there.mT
    return gradient, abs(gradient) + starts.sum(axis=-1)[..., None, None] * flows * np.sqrt(abs(distances))
