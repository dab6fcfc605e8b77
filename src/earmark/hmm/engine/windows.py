"""Does a task on a chunk. A very long sequence is taken a window at a time, so that memory does not grow with it.

The windows run on all threads if the seams between them can be guessed. If not, a forward pass finds the prediction at
each seam, and then the windows are taken from the last to the first.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.engine.packing import PackedChain
from earmark.hmm.engine.pieces import Margins, whole_sequences
from earmark.hmm.engine.scores import Evidence, Scoring
from earmark.hmm.engine.seams import (
    WIDEST_MARGIN,
    guess_seams,
    seams_agree,
    sweep_in_pieces,
    sweep_whole,
    task_when_cut,
)
from earmark.hmm.engine.sequences import Chunk
from earmark.hmm.engine.trellis import Sweep, Trellis
from earmark.hmm.kernels.trellis.sweep import SMOOTH, TRACE
from earmark.parallel import ordered_map

_MARGINS_IN_WINDOW, _LEAST_MARGIN = 16, 16

type Method = Callable[[Trellis, Ints, Floats], Sweep]


@dataclass(slots=True)
class Job:
    """A task of the trellis kernel. It fills its chunks' rows of `out` or, if it `counts`, gathers statistics."""

    task: int
    chain: PackedChain
    scoring: Scoring
    out: Array | None = None
    out_from: int = 0  # the frame that its first row is for
    counts: bool = False

    def run(self, chunk: Chunk, ends: Floats | None = None) -> Sweep:
        """`ends` is as `sweep_whole` has it, and by default the chain's own."""
        ends = self.chain.ends[:, None] if ends is None else ends
        if len(windows := self.scoring.windows(chunk)) == 1:
            return self._sweep(sweep_in_pieces, chunk, self.scoring.evidence(chunk), ends)
        with suppress(ValueError):  # taking the windows in turn will say where the first bad frame is
            if found := self._side_by_side(windows, ends):
                return found
        return self._in_turn(windows, ends)

    def _sweep(self, method: Method, chunk: Chunk, evidence: Evidence, ends: Floats) -> Sweep:
        out, weights = (np.empty(evidence.logs.shape), chunk.weights()) if self.counts else (None, None)
        if self.out is not None:
            out = self.out[chunk.span.start - self.out_from :][: evidence.frames]
        found = method(Trellis(self.task, self.chain, evidence, weights, out, self.counts), chunk.bounds(), ends)
        if not found.totals.max() < np.inf:
            evidence.require_valid(chunk)
        if self.counts and out is not None:
            found.statistics = out[:-1].T if len(evidence.symbols) else self.scoring.scorer.gather(chunk.frames(), out)
        return found

    def _side_by_side(self, windows: list[Chunk], ends: Floats) -> Sweep | None:
        margin = min((windows[0].stop - windows[0].start) // _MARGINS_IN_WINDOW, WIDEST_MARGIN)
        if margin < _LEAST_MARGIN or (task := task_when_cut(self.task, self.chain.arcs)) is None:
            return None
        job = replace(self, task=task)
        seams = np.concatenate([ends[:, :1], *job._guesses(windows, margin), ends[:, 1:]], axis=1)

        def sweep(number: int) -> Sweep:
            window = windows[number]
            return job._sweep(sweep_in_pieces, window, self.scoring.evidence(window), _ends_of(seams, number))

        total = None
        with closing(ordered_map(sweep, range(len(windows)))) as sweeps:
            for number, found in enumerate(sweeps):
                if total and not seams_agree(task, seams[:, number], np.array([total.onward, found.starts])):
                    return None
                total = _joined(total, found) if total else found
        return total if total and total.totals[0] > -np.inf else None

    def _guesses(self, windows: list[Chunk], margin: int) -> Iterator[Floats]:
        cuts, together = [window.start for window in windows[1:]], self.scoring.chunk_frames // (2 * margin)

        def guess(first: int) -> Floats:
            excerpts = windows[0].around(own := cuts[first : first + together], margin)
            weights = windows[0].weights() if self.counts else None
            trellis = Trellis(self.task, self.chain, self.scoring.evidence(excerpts), weights)
            return guess_seams(trellis, Margins.around(np.arange(1, 2 * len(own), 2) * margin, margin, 0))

        return ordered_map(guess, range(0, len(cuts), together))

    def _in_turn(self, windows: list[Chunk], ends: Floats) -> Sweep:
        seams = np.concatenate([ends[:, :1].repeat(len(windows), axis=1), ends[:, 1:]], axis=1)
        goes_back, total = self.task in (SMOOTH, TRACE), None
        forward = Job(self.task, self.chain, self.scoring) if goes_back else self
        for number, (window, evidence) in enumerate(zip(windows, self.scoring.evidences(windows), strict=True)):
            if total:
                seams[0, number] = total.onward
            found = forward._sweep(
                _forward_only if goes_back else sweep_whole, window, evidence, _ends_of(seams, number)
            )
            total = _joined(total, found) if total else found
        if goes_back:
            total = None
            for number, evidence in zip(range(len(windows))[::-1], self.scoring.evidences(windows[::-1]), strict=True):
                if total:
                    seams[1, number + 1] = total.starts
                found = self._sweep(sweep_whole, windows[number], evidence, _ends_of(seams, number))
                total = _joined(found, total) if total else found
        assert total
        return total


def _forward_only(trellis: Trellis, bounds: Ints, ends: Floats) -> Sweep:
    return trellis.sweep(whole_sequences(bounds.tobytes(), ends.shape[1] > 1), ends, goes_back=False)


def _ends_of(seams: Floats, window: int) -> Floats:
    """The seam before a window, with the chain's own stops in place of its shares, and any seam after it."""
    ends = seams[:, window : window + 2].copy()
    ends[1, 0] = seams[1, 0]
    return ends


def _joined(earlier: Sweep, later: Sweep) -> Sweep:
    seams = np.concatenate([earlier.seams[:, :1], later.seams[:, 1:2]], axis=1)
    return Sweep(
        earlier.totals + later.totals, seams, earlier.moves + later.moves, earlier.statistics + later.statistics
    )
