"""Lays a transition matrix out as the terms that `kernels.trellis.matrix` describes, in its cheapest form."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from earmark.arrays import Ints
from earmark.hmm.kernels.trellis.matrix import BY_DIAGONAL, BY_SOURCE, IN_BATCH, Layout
from earmark.simd.lanes import WIDTH

_DIAGONAL_COST = 1.5  # a shifted load straddles cache lines and recent stores
_BATCH_TERM_COST = 0.75  # it fetches one weight and not eight
_DENSE_SHARE = 0.8  # past this share of all terms, the dense loop's speed outweighs the zeros
_MOST_IN_BATCH = 1 << 17  # terms; more would not stay in cache
_STEP_COST, _BLOCK_COST = 60, 16  # in terms: the wait for the frame before, and the work on a block of evidence

NO_LAYOUT: Layout = BY_SOURCE, False, np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Arcs:
    """The transitions that are not zero, row by row, and their `places` among a chain's moves."""

    states: int
    sources: Ints
    targets: Ints
    places: Ints

    @staticmethod
    @lru_cache(maxsize=32)
    def of_mask(mask: bytes, states: int) -> Arcs:
        """For a flattened matrix whose `mask` says where it is not zero. Training asks again at every step."""
        places = np.flatnonzero(np.frombuffer(mask, np.bool_))
        return Arcs(states, *np.divmod(places, states), places)

    @cached_property
    def reverse(self) -> Arcs:
        return Arcs(self.states, self.targets, self.sources, self.places)

    @cached_property
    def is_one_way(self) -> bool:
        """Whether no state can be come back to, as in a left-to-right chain."""
        return bool((self.sources <= self.targets).all() or (self.sources >= self.targets).all())

    @cached_property
    def batch_cost(self) -> float:
        """How many frames of one piece take as long as a frame of a whole batch."""
        if len(self.places) > _MOST_IN_BATCH:
            return np.inf
        _, _, firsts, sources, _ = self.singly
        alone = _STEP_COST + _BLOCK_COST * (len(firsts) - 1) + len(sources)
        return (_STEP_COST + 1.5 * _BLOCK_COST * self.states + _BATCH_TERM_COST * len(self.places)) / alone

    @cached_property
    def singly(self) -> Layout:
        by_source, by_diagonal = self._layout(BY_SOURCE), self._layout(BY_DIAGONAL)
        return by_diagonal if len(by_diagonal[3]) * _DIAGONAL_COST < len(by_source[3]) > WIDTH else by_source

    @cached_property
    def in_batch(self) -> Layout:
        return self._layout(IN_BATCH)

    def _layout(self, form: int) -> Layout:
        width = 1 if form == IN_BATCH else WIDTH  # weights in a term
        (blocks, lanes), count = np.divmod(self.targets, width), -(-self.states // width)
        span = self.states + WIDTH  # a term's key is its block and its source, which may be as low as -7
        keys = blocks * span + self.sources - lanes * (form == BY_DIAGONAL) + WIDTH
        terms = np.unique(keys)
        if is_dense := form != BY_DIAGONAL and len(terms) > _DENSE_SHARE * count * self.states:
            terms = (np.arange(count)[:, None] * span + np.arange(WIDTH, span)).ravel()
        places = np.full(-(-len(terms) * width // WIDTH) * WIDTH, -1)
        places[np.searchsorted(terms, keys) * width + lanes] = self.places
        firsts = np.searchsorted(terms // span, np.arange(count + 1))
        return form, is_dense, firsts, (terms % span - WIDTH) * (WIDTH // width), places
