"""Calls the trellis kernel: in the quickest arithmetic that is exact, and with the memory that it needs."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from earmark.arrays import Array, Floats
from earmark.hmm.engine.arcs import NO_LAYOUT, Arcs
from earmark.hmm.engine.packing import PackedChain
from earmark.hmm.engine.pieces import Plan
from earmark.hmm.engine.scores import Evidence
from earmark.hmm.kernels.trellis import max_plus, scaled, unbounded
from earmark.hmm.kernels.trellis.matrix import BY_DIAGONAL, Layout
from earmark.hmm.kernels.trellis.sweep import INEXACT, SCORE, SMOOTH, TRACE, compiled, work_size
from earmark.simd.scratch import reusable

NO_FLOATS, NO_INTS = np.empty(0), np.empty(0, np.int64)


@dataclass(slots=True)
class Sweep:
    """The score of all and of each sequence, the `seams` as found, and any expected `moves` and `statistics`."""

    total: float
    totals: Floats
    seams: Floats
    moves: Floats
    statistics: Any = 0.0

    def __add__(self, later: Sweep) -> Sweep:
        """Of two stretches of one sequence."""
        seams = np.concatenate([self.seams[:, :1], later.seams[:, 1:2]], axis=1)
        sums = self.moves + later.moves, self.statistics + later.statistics
        return Sweep(self.total + later.total, self.totals + later.totals, seams, *sums)

    @property
    def starts(self) -> Floats:
        """The first frames' posteriors, added up."""
        return self.seams[1, 0, :]

    @property
    def onward(self) -> Floats:
        """The log prediction after a sequence that goes on."""
        return self.seams[0, 1, :]


@dataclass(slots=True)
class Trellis:
    """A task to be done on a chunk's evidence. It fills `out`, if there is one, and may count the moves."""

    task: int
    chain: PackedChain
    evidence: Evidence
    weights: Floats | None = None
    out: Array | None = None
    counts_moves: bool = False

    def sweep(self, plan: Plan, seams: Floats, goes_back: bool = True) -> Sweep:
        """`seams` has the log predictions and then the shares, as (2, seams, states)."""
        task, chain, (logs, symbols, likelihoods) = self.task, self.chain, self.evidence
        is_batch, goes_back = plan.steps * chain.arcs.batch_cost < plan.frames, goes_back and task != SCORE
        out = (NO_INTS if task == TRACE else NO_FLOATS) if self.out is None else self.out.ravel()
        for kernel, layout, reverse, pitch, size, size_per_frame in _attempts(chain.arcs, task, is_batch):
            totals, found = np.zeros(plan.sequences), np.zeros(seams.shape)
            moves = np.zeros(len(chain.moves)) if self.counts_moves else NO_FLOATS
            if task != TRACE and self.out is not None:
                out.fill(0)
            total = kernel(
                layout,
                reverse,
                chain.log_moves if task == TRACE else chain.moves,
                logs if task == TRACE or likelihoods is None else likelihoods,
                symbols,
                plan.table,
                NO_FLOATS if self.weights is None else self.weights,
                seams,
                pitch,
                goes_back,
                reusable(size + size_per_frame * plan.longest * goes_back),
                totals,
                found,
                out,
                moves,
            )
            if total != INEXACT:
                break
        return Sweep(total, totals, found, moves)


@lru_cache(maxsize=32)
def _attempts(arcs: Arcs, task: int, is_batch: bool) -> list[tuple[Any, Layout, Layout, int, int, int]]:
    """For each arithmetic in turn: its kernel, and the layouts, pitch and memory that it needs."""
    layout, reverse = arcs.in_batch if is_batch else arcs.singly, NO_LAYOUT
    if task == SMOOTH:
        reverse = arcs.reverse.in_batch if is_batch else arcs.reverse.singly
    blocks = len(layout[2]) - 1
    # An odd pitch spreads a batch's rows over the cache's sets, and a diagonal needs a gap to overhang.
    pitch = blocks | 1 if is_batch else blocks + (BY_DIAGONAL in (layout[0], reverse[0]))
    return [
        (
            compiled(each, task, is_batch),
            layout,
            reverse,
            pitch,
            *work_size(each.PARTS, pitch, layout, reverse),
        )
        for each in ((max_plus,) if task == TRACE else (scaled, unbounded))
    ]
