"""Calls the trellis kernel: in the quickest arithmetic that is exact, and with the memory that it needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.arrays import Array, Floats
from earmark.hmm.engine.arcs import NO_LAYOUT
from earmark.hmm.engine.packing import PackedChain
from earmark.hmm.engine.pieces import Pieces
from earmark.hmm.engine.scores import Evidence
from earmark.hmm.kernels.trellis import max_plus, scaled, unbounded
from earmark.hmm.kernels.trellis.matrix import BY_DIAGONAL
from earmark.hmm.kernels.trellis.sweep import SCORE, SMOOTH, TRACE, compiled, work_size
from earmark.simd.scratch import reusable

NO_FLOATS, NO_INTS = np.empty(0), np.empty(0, np.int64)


@dataclass(slots=True)
class Sweep:
    """Each sequence's score, the `seams` as they were found, and any expected `moves` and `statistics`."""

    totals: Floats
    seams: Floats
    moves: Floats
    statistics: Any = 0.0

    @property
    def starts(self) -> Floats:
        """The first frames' posteriors, added up."""
        return self.seams[1, 0]

    @property
    def onward(self) -> Floats:
        """The log prediction after a sequence that goes on."""
        return self.seams[0, 1]


@dataclass(slots=True)
class Trellis:
    """A task to be done on a chunk's evidence. It fills `out`, if there is one, and may count the moves."""

    task: int
    chain: PackedChain
    evidence: Evidence
    weights: Floats | None = None
    out: Array | None = None
    counts_moves: bool = False

    def sweep(self, pieces: Pieces, seams: Floats, goes_back: bool = True) -> Sweep:
        """`seams` has the log predictions and then the shares, as (2, seams, states)."""
        task, chain, evidence, arcs = self.task, self.chain, self.evidence, self.chain.arcs
        is_batch, goes_back = pieces.steps * arcs.batch_cost < pieces.frames, goes_back and task != SCORE
        layout, reverse = arcs.in_batch if is_batch else arcs.singly, NO_LAYOUT
        if task == SMOOTH:
            reverse = arcs.reverse.in_batch if is_batch else arcs.reverse.singly
        pitch = len(layout[2]) - (BY_DIAGONAL not in (layout[0], reverse[0]))
        out = (NO_INTS if task == TRACE else NO_FLOATS) if self.out is None else self.out.reshape(-1)
        for arithmetic in (max_plus,) if task == TRACE else (scaled, unbounded):
            moves = np.zeros(len(chain.moves)) if self.counts_moves else NO_FLOATS
            found = Sweep(np.zeros(pieces.sequences), np.zeros(seams.shape), moves)
            if task != TRACE:
                out.fill(0)
            if compiled(arithmetic, task)(
                layout,
                reverse,
                chain.moves if arithmetic is scaled else chain.log_moves,
                evidence.likelihoods if arithmetic is scaled and len(evidence.symbols) else evidence.logs,
                evidence.symbols,
                pieces.table,
                NO_FLOATS if self.weights is None else self.weights,
                seams,
                pitch,
                goes_back,
                reusable(work_size(arithmetic.PARTS, pitch, layout, reverse, pieces.longest * goes_back)),
                found.totals,
                found.seams,
                out,
                found.moves,
            ):
                break
        return found
