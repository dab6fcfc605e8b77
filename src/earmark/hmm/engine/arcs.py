"""Lays a transition matrix out for `kernels.wide`, so that its zeros cost nothing.

Outputs are taken in blocks of eight. A dense matrix is cheapest by source (one input times eight
weights); a chain or band by diagonal (eight neighbouring inputs times eight weights).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from earmark.arrays import Floats, Ints, logarithm
from earmark.hmm.kernels.wide.rows import DENSE, SHIFTED, SPARSE, Arcs
from earmark.simd.lanes import WIDTH
from earmark.simd.scratch import aligned_zeros

_SHIFT_COST = 1.5  # a shifted load straddles cache lines and recent stores
_DENSE_SHARE = 0.8  # past this share of all terms, the dense kernel's speed outweighs the zeros


def padded(states: int) -> int:
    return -(-states // WIDTH) * WIDTH


@dataclass(frozen=True)
class Layout:
    firsts: Ints
    sources: Ints
    cells: Ints  # (terms, lanes): places among the chain's moves, or -1 for padding
    form: int

    @staticmethod
    def of(inputs: Ints, outputs: Ints, places: Ints, states: int) -> Layout:
        """For moves from `inputs` to `outputs`, which are found at `places`."""
        span, blocks = states + 2 * WIDTH, padded(states) // WIDTH  # a term's key is its block and its source, from -7
        by_source = outputs // WIDTH * span + inputs + WIDTH
        keys, terms, form = by_source, np.unique(by_source), SPARSE
        if len(diagonals := np.unique(by_source - outputs % WIDTH)) * _SHIFT_COST < len(terms):
            keys, terms, form = by_source - outputs % WIDTH, diagonals, SHIFTED
        elif len(terms) > _DENSE_SHARE * blocks * (even := states + states % 2):
            terms, form = (np.arange(blocks)[:, None] * span + np.arange(even) + WIDTH).ravel(), DENSE
        cells = np.full((len(terms), WIDTH), -1)
        cells[np.searchsorted(terms, keys), outputs % WIDTH] = places
        return Layout(np.searchsorted(terms // span, np.arange(blocks + 1)), terms % span - WIDTH, cells, form)

    @staticmethod
    @lru_cache(maxsize=32)
    def of_mask(packed: bytes, states: int, reverse: bool) -> Layout:
        """For a flattened matrix, given the bits that say where it is not zero. Training asks again at every step."""
        places = np.flatnonzero(np.unpackbits(np.frombuffer(packed, np.uint8), count=states * states))
        sources, targets = np.divmod(places, states)
        return Layout.of(*((targets, sources) if reverse else (sources, targets)), places, states)

    def arcs(self, moves: Floats) -> Arcs:
        weights, logs = aligned_zeros(2, *self.cells.shape)
        weights[:] = np.append(moves, 0)[self.cells]
        logs[:] = logarithm(weights)
        return self.firsts, self.sources, weights, logs, self.form

    def moves(self, terms: Floats, count: int) -> Floats:
        """The inverse of `arcs`."""
        flat = np.zeros(count + 1)
        flat[self.cells] = terms
        return flat[:-1]
