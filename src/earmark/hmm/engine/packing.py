"""A chain in the forms that the kernels take."""

from functools import cached_property
from typing import Any

import numpy as np

from earmark.arrays import Bools, Floats, Ints, bounds_of
from earmark.hmm.engine.arcs import Layout, padded
from earmark.hmm.kernels import sampling, tables
from earmark.hmm.kernels.precision import FLOOR
from earmark.hmm.kernels.wide.rows import Arcs
from earmark.simd.lanes import WIDTH

_ANYWHERE = np.empty(0)


class PackedChain:
    """`moves` is the flattened matrix or, if it is large and sparse, its entries.

    `ends` has a row of the log probabilities of starting in each state, and a row of those of stopping.
    """

    def __init__(self, start: Floats, transitions: Any, moves: Floats, may_end: Bools | None) -> None:
        self.n_states, self._transitions, self.moves = len(start), transitions, moves
        self.ends, self.matrices = np.empty((2, padded(len(start)))), np.empty((3, WIDTH, WIDTH))
        stops = _ANYWHERE if may_end is None else may_end.astype(np.float64)
        self.faint_threshold = FLOOR / tables.lay_out_chain(start, stops, moves, self.ends, self.matrices)

    def open_ends(self) -> Floats:
        """`ends` for a sequence that is still going on."""
        return np.stack([self.ends[0], np.zeros_like(self.ends[1])])

    @property
    def is_compressed(self) -> bool:
        return len(self.moves) < self.n_states**2

    @cached_property
    def allowed(self) -> tuple[Ints, Ints, Ints]:
        """For each transition that is not zero, row by row: its source, its target, and its place in `moves`."""
        places = np.flatnonzero(self.moves)
        if not self.is_compressed:
            return *np.divmod(places, self.n_states), places
        sources = np.repeat(np.arange(self.n_states), np.diff(self._transitions.indptr))
        return sources, self._transitions.indices.astype(np.int64), places

    def like_transitions(self, values: Floats) -> Any:
        """A matrix of the same kind, from one value for each of `moves`."""
        if isinstance(self._transitions, np.ndarray):
            return values.reshape(self._transitions.shape)
        (matrix := self._transitions.copy()).data = values[self.allowed[2]]
        return matrix

    @cached_property
    def least_move(self) -> float:
        return 0.0 if self.is_compressed else float(self.moves.min())

    def _layout(self, reverse: bool) -> Layout:
        if not self.is_compressed:
            return Layout.of_mask(np.packbits(self.moves > 0).tobytes(), self.n_states, reverse)
        sources, targets, places = self.allowed
        return Layout.of(*((targets, sources) if reverse else (sources, targets)), places, self.n_states)

    @cached_property
    def arcs(self) -> Arcs:
        return self._layout(reverse=False).arcs(self.moves)

    @cached_property
    def reverse_layout(self) -> Layout:
        return self._layout(reverse=True)

    @cached_property
    def reverse_arcs(self) -> Arcs:
        return self.reverse_layout.arcs(self.moves)

    @cached_property
    def cumulative(self) -> tuple[Ints, Ints, Floats]:
        """Compressed sparse rows of the running sums of the moves from each state and, last, of the starts."""
        (sources, targets, places), starts = self.allowed, np.flatnonzero(self.ends[0] > -np.inf)
        firsts = bounds_of(np.append(np.bincount(sources, minlength=self.n_states), len(starts)))
        sampling.accumulate(firsts, sums := np.append(self.moves[places], np.exp(self.ends[0, starts])))
        return firsts, np.append(targets, starts), sums

    @cached_property
    def arrivals(self) -> tuple[Ints, Ints, Floats]:
        """Compressed sparse rows of the log probabilities of the moves to each state and, last, of stopping."""
        (sources, targets, places), order = self.allowed, np.argsort(self.allowed[1], kind="stable")
        firsts = bounds_of(np.append(np.bincount(targets, minlength=self.n_states), self.n_states))
        logs = np.append(np.log(self.moves[places[order]]), self.ends[1, : self.n_states])
        return firsts, np.append(sources[order], np.arange(self.n_states)), logs
