"""A chain in the forms that the kernels take."""

from functools import cached_property
from typing import Any

import numpy as np

from earmark.arrays import Bools, Floats, Ints, bounds_of, logarithm
from earmark.hmm.engine.arcs import Arcs
from earmark.hmm.kernels import sampling, tables


class PackedChain:
    """`moves` is the flattened matrix or, if that is sparse, its entries.

    `ends` has a row of the log probabilities of starting in each state, and a row of those of stopping.
    """

    def __init__(self, start: Floats, transitions: Any, moves: Floats, may_end: Bools | None) -> None:
        self.n_states, self._transitions, self.moves = len(start), transitions, moves
        self.ends, self._is_possible = np.zeros((2, len(start))), np.empty(len(moves), np.bool_)
        tables.lay_out_chain(start, moves, self.ends, self._is_possible)
        if may_end is not None:
            self.ends[1, ~may_end] = -np.inf

    @cached_property
    def log_moves(self) -> Floats:
        return logarithm(self.moves)

    @cached_property
    def arcs(self) -> Arcs:
        if len(self.moves) == self.n_states**2:
            return Arcs.of_mask(self._is_possible.tobytes(), self.n_states)
        sources = np.repeat(np.arange(self.n_states), np.diff(self._transitions.indptr))
        return Arcs(self.n_states, sources, self._transitions.indices.astype(np.int64), np.arange(len(self.moves)))

    def like_transitions(self, values: Floats) -> Any:
        """A matrix of the same kind, from one value for each of `moves`."""
        if isinstance(self._transitions, np.ndarray):
            return values.reshape(self._transitions.shape)
        (matrix := self._transitions.copy()).data = values
        return matrix

    @cached_property
    def cumulative(self) -> tuple[Ints, Ints, Floats]:
        """Compressed sparse rows of the running sums of the moves from each state and, last, of the starts."""
        arcs, starts = self.arcs, np.flatnonzero(self.ends[0] > -np.inf)
        firsts = bounds_of(np.append(np.bincount(arcs.sources, minlength=self.n_states), len(starts)))
        sampling.accumulate(firsts, sums := np.append(self.moves[arcs.places], np.exp(self.ends[0, starts])))
        return firsts, np.append(arcs.targets, starts), sums

    @cached_property
    def arrivals(self) -> tuple[Ints, Ints, Floats]:
        """Compressed sparse rows of the log probabilities of the moves to each state and, last, of stopping."""
        arcs, order = self.arcs, np.argsort(self.arcs.targets, kind="stable")
        firsts = bounds_of(np.append(np.bincount(arcs.targets, minlength=self.n_states), self.n_states))
        logs = np.append(self.log_moves[arcs.places[order]], self.ends[1])
        return firsts, np.append(arcs.sources[order], np.arange(self.n_states)), logs
