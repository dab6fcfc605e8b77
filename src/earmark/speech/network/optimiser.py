"""Muon: momentum whose step is made orthogonal, so that rare directions learn as fast as common ones."""

import numpy as np

from earmark.arrays import Singles
from earmark.parallel import ordered_map

_RATE, _DECAY, _MOMENTUM = 0.02, 0.1, 0.9
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315  # Keller Jordan's coefficients
_AVERAGING = 0.03


def _orthogonalised(matrix: Singles) -> Singles:
    """With every singular value brought near one."""
    if matrix.shape[0] < matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    # The iteration runs on the small Gram matrix; the tall matrix is multiplied once, at the end.
    gram, identity = matrix.T @ matrix, np.eye(matrix.shape[1], dtype=np.float32)
    scale = np.float32(1 / (np.linalg.norm(gram) + 1e-20))
    gram, whole = gram * scale, identity * np.sqrt(scale)
    for _ in range(3):
        step = a * identity + b * gram + c * (gram @ gram)
        whole, gram = whole @ step, step @ gram @ step
    return np.asarray(matrix @ whole)


class Optimiser:
    """Updates `weights` in place, and keeps a running `average` of them."""

    def __init__(self, weights: list[Singles]) -> None:
        self.weights, self.average = weights, [matrix.copy() for matrix in weights]
        self._momenta = [np.zeros_like(matrix) for matrix in weights]

    def step(self, shards: list[list[Singles]], pace: float) -> None:
        """`shards` are gradients to add up, and `pace` is the share of the full learning rate."""

        def update(layers: range) -> None:
            for n in layers:
                matrix, momentum, gradient = self.weights[n], self._momenta[n], shards[0][n]
                for shard in shards[1:]:
                    gradient += shard[n]
                momentum *= _MOMENTUM
                momentum += gradient
                matrix *= 1 - pace * _RATE * _DECAY
                matrix -= pace * _RATE * _orthogonalised(gradient + _MOMENTUM * momentum)
                self.average[n] += _AVERAGING * (matrix - self.average[n])

        list(ordered_map(update, [range(half, len(self.weights), 2) for half in (0, 1)]))
