"""The recursions on one chunk, for any chain. `trellis` is quicker, and takes only plain ones."""

from typing import Any

import numpy as np

from earmark.arrays import Floats, Ints, logarithm
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.extended import ExtendedChain, arcs_of
from earmark.hmm.engine.scores import Scoring
from earmark.hmm.engine.sequences import Chunk
from earmark.hmm.kernels import lattice
from earmark.hmm.kernels.evidence import split_scores
from earmark.simd.lanes import WIDTH

NEGLIGIBLE = 60.0  # nats: far below rounding, even if the stay that is forgotten would have gained a little
_GROWTH = 4  # of the tables of durations


class Lattice:
    """A chunk's forward pass, from which the answers are read.

    With `only_best`, the best way to each point stands for all. If it `predicts`, `totals` is of frames and not of
    sequences, and it may go on from the `past` lattice of the same sequence.
    """

    def __init__(
        self,
        chain: Chain,
        scoring: Scoring,
        chunk: Chunk,
        *,
        only_best: bool = False,
        margin: float = NEGLIGIBLE,
        predicts: bool = False,
        past: Lattice | None = None,
    ) -> None:
        self._chain = chain if isinstance(chain, ExtendedChain) else ExtendedChain(chain)
        self._chunk, self._only_best, self._pasts = chunk, only_best, chain.n_states**chain.memory
        evidence = scoring.evidence(chunk)
        scores, peaks = np.empty((evidence.frames, scoring.states)), np.empty(evidence.frames)
        if not split_scores(evidence.by_frame(), peaks, scores):
            evidence.require_valid(chunk)
        self._tables = scores, np.empty(scores.shape), np.empty(scores.shape), np.empty(scores.shape, np.int64)
        self._kept, self._bounds = 0, chunk.bounds()
        if past:
            self._kept = int(past._tables[3][-1].max())
            joined = (np.vstack([old[-self._kept :], new]) for old, new in zip(past._tables, self._tables, strict=True))
            self._tables, self._bounds = tuple(joined), np.array([0, self._kept + len(scores)])  # type: ignore[assignment]
        self._lay_out_moves()
        self._predictions = np.empty((self._bounds[-1] * predicts, scores.shape[1]))
        self.totals = np.empty(self._bounds[-1] if predicts else len(self._bounds) - 1)
        self._run(margin)
        if predicts:
            self.totals = self.totals[self._kept :] + peaks
        else:
            self.totals += np.add.reduceat(peaks, self._firsts)

    def _lay_out_moves(self) -> None:
        chain, (self._arcs, moves) = self._chain, arcs_of(self._chain)
        if chain.moves:
            self._logs = chain.moves.log_matrices(self._chunk.covariates())
            starts = chain.moves.starts(self._logs, self._firsts)
            self._moves = self._logs.reshape(len(moves), -1)
            if self._kept:
                self._moves = np.pad(self._moves, [(0, 0), (self._kept, 0)])
        else:
            self._moves, starts = logarithm(moves)[:, None], chain.start[None]
        self._starts = np.full((len(starts), chain.n_states * self._pasts), -np.inf)
        self._starts[:, :: self._pasts] = logarithm(starts)
        self._stop = chain.packed.ends[1].repeat(self._pasts)

    @property
    def _firsts(self) -> Ints:
        return self._bounds[:-1]

    def _run(self, margin: float) -> None:
        """With tables of durations that grow until no stay reaches their end."""
        durations, scores, states = self._chain.durations, self._tables[0], len(self._stop)
        length, may_grow = (durations.usual_reach, durations.longest is None) if durations else (1, False)
        if may_grow:
            length = max(min(length, int(np.diff(self._bounds).max()) + 1), 2 * self._kept)
        while True:
            self._lasts = durations.log_tables(length) if durations else np.zeros((2, states, 1))
            self._ways = np.empty(max(length, states) + WIDTH)  # the last vector may overhang
            if may_grow and len(self._predictions):  # predicting changes the scores, and there may be another try
                self._tables = scores.copy(), *self._tables[1:]
            model = self._arcs, self._moves, self._lasts, self._starts, self._stop
            options = self._kept, margin if may_grow else np.inf, self._only_best
            lattice.forward(*model, self._tables, self._bounds, *options, self._ways, self._predictions, self.totals)
            if not may_grow or self._tables[3].max() < length:
                return
            length *= _GROWTH

    def predictions(self) -> Floats:
        """Each history's probability at each frame, given the earlier frames."""
        return np.exp(self._predictions[self._kept :])

    def beliefs(self) -> Floats:
        """Each state's probability at each frame, given the frames up to it."""
        return self.by_state(np.exp(self._predictions[self._kept :] + self._tables[0][self._kept :]))

    def by_state(self, shares: Floats) -> Floats:
        """Add up the columns of each state's histories."""
        return shares if self._pasts == 1 else shares.reshape(len(shares), -1, self._pasts).sum(axis=2)

    def occupancy(self, weights: Floats | None = None) -> Floats:
        """Each history's posterior at each frame, times its sequence's weight. An impossible sequence has zeros."""
        shape, model = self._tables[0].shape, (self._arcs, self._moves, self._lasts, self._stop)
        self._counts = np.zeros(shape), np.zeros(shape), np.zeros(self._moves.shape), np.zeros(self._lasts.shape)
        weights, work = np.ones(len(self.totals)) if weights is None else weights, (self._ways, np.empty(shape[1]))
        lattice.backward(*model, self._tables, self._bounds, weights, self._only_best, *work, self._counts)
        return self._counts[0]

    def counts(self) -> tuple[Floats, Any, Any]:
        """After `occupancy`: the starts, transitions and durations of `Counts`."""
        chain, (_, entered, moved, lasted) = self._chain, self._counts
        starts = self.by_state(entered[self._firsts])
        if chain.moves:
            counts = moved.reshape(self._logs.shape)
            transitions = chain.moves.gather(self._chunk.covariates(), self._logs, counts, self._firsts, starts)
        else:
            transitions = chain.packed.like_transitions(moved[:, 0])
        return starts.sum(axis=0), transitions, chain.durations.gather(lasted) if chain.durations else 0.0

    def trace(self, choices: Floats, is_random: bool = False, bounds: Ints | None = None) -> Ints:
        """Paths of histories, as `kernels.lattice.trace_back` has it. By default, through every sequence."""
        paths = np.empty((len(choices), choices.shape[1] // 2), np.int64)
        model, bounds = (self._arcs, self._moves, self._lasts, self._stop), self._bounds if bounds is None else bounds
        lattice.trace_back(*model, self._tables, bounds, is_random, choices, self._ways, paths)
        return paths

    def best_path(self) -> Ints:
        """With states of -1 for an impossible sequence."""
        path = np.full(self._bounds[-1], -1)
        is_possible = np.concatenate([[False], self.totals > -np.inf, [False]])
        for first, stop in np.flatnonzero(np.diff(is_possible)).reshape(-1, 2):
            bounds = self._bounds[first : stop + 1]
            choices = np.zeros((1, 2 * (bounds[-1] - bounds[0])))
            path[bounds[0] : bounds[-1]] = self.trace(choices, bounds=bounds)[0] // self._pasts
        return path
