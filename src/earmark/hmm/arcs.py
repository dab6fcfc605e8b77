"""Lays a transition matrix out for `kernels.wide`, so that its zeros cost nothing.

Outputs are taken in blocks of eight. A dense matrix is cheapest by source (one input times eight
weights); a chain or band by diagonal (eight neighbouring inputs times eight weights).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.hmm.kernels.lanes import WIDTH
from earmark.hmm.kernels.scratch import aligned_zeros
from earmark.hmm.kernels.wide.rows import DENSE, SHIFTED, SPARSE, Arcs
from earmark.hmm.probabilities import logarithm

_SHIFT_COST = 1.5  # a shifted load straddles cache lines and recent stores
_DENSE_SHARE = 0.8  # past this share of all terms, the dense kernel's speed outweighs the zeros


def padded(states: int) -> int:
    return -(-states // WIDTH) * WIDTH


@dataclass(frozen=True)
class Layout:
    firsts: Ints
    sources: Ints
    cells: Ints  # (terms, lanes): places in the flattened matrix, or one past its end for padding
    form: int

    @staticmethod
    def of(matrix: Floats) -> "Layout":
        return _layout(np.packbits(matrix > 0).tobytes(), len(matrix))

    def arcs(self, matrix: Floats) -> Arcs:
        weights, logs = aligned_zeros(2, *self.cells.shape)
        weights[:] = np.append(matrix, 0)[self.cells]
        logs[:] = logarithm(weights)
        return self.firsts, self.sources, weights, logs, self.form

    def matrix(self, terms: Floats, states: int) -> Floats:
        """The inverse of `arcs`."""
        flat = np.zeros(states * states + 1)
        flat[self.cells] = terms
        return flat[:-1].reshape(states, states)


@lru_cache(maxsize=32)
def _layout(packed: bytes, states: int) -> Layout:
    allowed: Bools = np.unpackbits(np.frombuffer(packed, np.uint8), count=states * states).view(np.bool_)
    inputs, outputs = np.divmod(np.flatnonzero(allowed), states)
    span = states + 2 * WIDTH  # a term's key is its block and its source, which can be as low as -7
    by_source = np.unique(outputs // WIDTH * span + inputs + WIDTH)
    by_diagonal = np.unique(outputs // WIDTH * span + inputs - outputs % WIDTH + WIDTH)
    shifted = len(by_diagonal) * _SHIFT_COST < len(by_source)
    every = (np.arange(padded(states) // WIDTH)[:, None] * span + np.arange(states + states % 2) + WIDTH).ravel()
    form = SHIFTED if shifted else DENSE if len(by_source) > _DENSE_SHARE * len(every) else SPARSE
    blocks, sources = np.divmod({SHIFTED: by_diagonal, SPARSE: by_source, DENSE: every}[form], span)
    sources -= WIDTH
    lanes = np.arange(WIDTH)
    rows, columns = sources[:, None] + lanes * shifted, blocks[:, None] * WIDTH + lanes
    inside = (rows >= 0) & (rows < states) & (columns < states)
    firsts = np.searchsorted(blocks, np.arange(padded(states) // WIDTH + 1))
    return Layout(firsts, sources, np.where(inside, rows * states + columns, states * states), form)
