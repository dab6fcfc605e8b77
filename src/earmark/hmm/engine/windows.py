"""Does a task on a chunk. A very long sequence is taken a window at a time, so that memory does not grow with it.

The windows run on all threads if the seams between them can be guessed. If not, a forward pass finds the prediction at
each seam, and then the windows are taken from the last to the first.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.engine.packing import PackedChain
from earmark.hmm.engine.pieces import Margins
from earmark.hmm.engine.scores import ROUND, Evidence, Scoring
from earmark.hmm.engine.seams import (
    WIDEST_MARGIN,
    guess_again,
    guess_seams,
    seams_agree,
    sweep_in_pieces,
    sweep_whole,
    task_when_cut,
)
from earmark.hmm.engine.sequences import Chunk
from earmark.hmm.engine.trellis import Sweep, Trellis
from earmark.hmm.kernels.trellis.sweep import SMOOTH, TRACE
from earmark.parallel import map_together

_MARGINS_IN_WINDOW, _LEAST_MARGIN = 16, 16
_LONG_IF_ONE_WAY = 64 * WIDEST_MARGIN  # frames; such a chain's guesses cost more, and fail if margins are narrow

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
        if chunk.is_long:
            is_too_large = (frames := chunk.stop - chunk.start) > self.scoring.scorer.chunk_frames(
                self.scoring.states, sys.maxsize
            )
            if is_too_large or frames > _LONG_IF_ONE_WAY or not self.chain.arcs.is_one_way:
                with suppress(ValueError):  # the other ways will say where the first bad frame is
                    if found := self._side_by_side(chunk.windows(), ends):
                        return found
            if is_too_large:
                return self._in_turn(chunk.windows(), ends)
        return self._sweep(sweep_in_pieces, chunk, self.scoring.evidence(chunk), ends)

    def _sweep(self, method: Method, chunk: Chunk, evidence: Evidence, ends: Floats) -> Sweep:
        out, weights = (np.empty(evidence.logs.shape), chunk.weights()) if self.counts else (None, None)
        if self.out is not None:
            first = chunk.span.start - self.out_from
            out = self.out[first : first + chunk.stop - chunk.start]
        found = method(Trellis(self.task, self.chain, evidence, weights, out, self.counts), chunk.bounds(), ends)
        if not found.total < np.inf:
            evidence.require_valid(chunk)
        if self.counts and out is not None:
            found.statistics = out[:-1].T if len(evidence.symbols) else self.scoring.scorer.gather(chunk.frames(), out)
        return found

    def _side_by_side(self, windows: list[Chunk], ends: Floats) -> Sweep | None:
        margin = min((windows[0].stop - windows[0].start) // _MARGINS_IN_WINDOW, WIDEST_MARGIN)
        if margin < _LEAST_MARGIN or (task := task_when_cut(self.task, self.chain.arcs, ends)) is None:
            return None
        job = replace(self, task=task)
        guessed = np.concatenate(job._guesses(windows, margin), axis=1)
        # A chain that is slow to forget gets another try, uncut. Viterbi's states settle only after its predictions.
        for method in sweep_in_pieces, *[sweep_whole] * (2 if task == TRACE else 1):
            total, found = job._each(method, windows, np.concatenate([ends[:, :1], guessed, ends[:, 1:]], axis=1))
            if not total.total > -np.inf:
                break
            if seams_agree(task, guessed, found):
                return total
            guessed = guess_again(guessed, found)
        return None

    def _each(self, method: Method, windows: list[Chunk], seams: Floats) -> tuple[Sweep, Floats]:
        """The sum of the windows' sweeps, and the seams between them as they found them."""

        def sweep(number: int) -> Sweep:
            window = windows[number]
            return self._sweep(method, window, self.scoring.evidence(window), _ends_of(seams, number))

        total, between = None, list[Floats]()
        for numbers in batched(range(len(windows)), ROUND, strict=False):
            for found in map_together(sweep, numbers):
                between += [np.array([total.onward, found.starts])] if total else []
                total = total + found if total else found
        assert total
        return total, np.array(between).swapaxes(0, 1)

    def _guesses(self, windows: list[Chunk], margin: int) -> list[Floats]:
        def guess(cuts: tuple[int, ...]) -> Floats:
            evidence = self.scoring.evidence(windows[0].around(cuts, margin))
            trellis = Trellis(self.task, self.chain, evidence, windows[0].weights() if self.counts else None)
            return guess_seams(trellis, Margins.of_excerpts(len(cuts), margin))

        together = (windows[0].stop - windows[0].start) // (2 * margin)
        return map_together(guess, batched((window.start for window in windows[1:]), together, strict=False))

    def _in_turn(self, windows: list[Chunk], ends: Floats) -> Sweep:
        seams = np.concatenate([ends[:, :1].repeat(len(windows), axis=1), ends[:, 1:]], axis=1)
        goes_back, total = self.task in (SMOOTH, TRACE), None
        job = Job(self.task, self.chain, self.scoring) if goes_back else self
        for number, evidence in enumerate(self.scoring.evidences(windows)):
            if total:
                seams[0, number] = total.onward
            forward = partial(sweep_whole, goes_back=not goes_back)
            found = job._sweep(forward, windows[number], evidence, _ends_of(seams, number))
            total = total + found if total else found
        if goes_back:
            total = None
            for number, evidence in zip(range(len(windows))[::-1], self.scoring.evidences(windows[::-1]), strict=True):
                if total:
                    seams[1, number + 1] = total.starts
                found = self._sweep(sweep_whole, windows[number], evidence, _ends_of(seams, number))
                total = found + total if total else found
        assert total
        return total


def _ends_of(seams: Floats, window: int) -> Floats:
    """The seam before a window, with the chain's own stops in place of its shares, and any seam after it."""
    ends = seams[:, window : window + 2].copy()
    ends[1, 0] = seams[1, 0]
    return ends
