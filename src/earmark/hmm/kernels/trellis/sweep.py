"""The kernel, which takes the pieces through the passes."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from earmark.arrays import Array, Floats, Ints
from earmark.compiler import vector_kernel
from earmark.hmm.kernels.trellis.backward import smooth, trace, write_beliefs
from earmark.hmm.kernels.trellis.forward import finish, forward
from earmark.hmm.kernels.trellis.matrix import Layout, add_tallies, lay_out
from earmark.hmm.kernels.trellis.operands import FIXED_ROWS, LENGTH, Seams, Table, pieces_from, share_out
from earmark.hmm.kernels.trellis.rows import Rows
from earmark.simd.lanes import WIDTH, any_of, lane
from earmark.simd.memory import pointer, vectors

SCORE, FILTER, LOG_FILTER, SMOOTH, TRACE = range(5)  # tasks: what follows the forward pass
INEXACT = math.inf


def work_size(parts: int, pitch: int, layout: Layout, reverse: Layout) -> tuple[int, int]:
    """How many numbers of memory a sweep needs, and how many more for each frame of a piece that it goes back over."""
    weights, tallies, row = parts * (len(layout[4]) + len(reverse[4])), WIDTH * len(reverse[3]), WIDTH * parts * pitch
    return weights + tallies + FIXED_ROWS * row + 2 * WIDTH, 2 * row  # one vector is for alignment, and one is a gap


@cache
def compiled(arithmetic: Any, task: int, is_batch: bool) -> Callable[..., float]:
    """The kernel for one arithmetic, task and use of the lanes, which leaves out the code of the others."""

    def sweep(
        layout: Layout,
        reverse_layout: Layout,
        moves: Floats,
        scores: Floats,
        symbols: Ints,
        plan: Ints,
        weights: Floats,
        given_seams: Floats,
        pitch: int,
        goes_back: bool,
        work: Floats,
        totals: Floats,
        found_seams: Floats,
        out: Array,
        counts: Floats,
    ) -> float:
        """Add to `totals`, `found_seams`, `out` and `counts`, and return the sum of the totals, or `INEXACT`.

        The `plan` has the longest pieces first. Only if it `goes_back` does a second pass follow. `symbols`, `weights`,
        `out` and `counts` may be empty. If there are `counts` and `symbols`, `out` has a row for each symbol.
        """
        states, count, writes, is_counting = scores.shape[1], plan.shape[1], len(out) > 0, len(counts) > 0
        rows = Rows(states, len(layout[2]) - 1, pitch, arithmetic.PARTS * pitch, is_batch)
        matrix = reverse = lay_out(arithmetic, rows, layout, moves, vectors(work))
        if task == SMOOTH:
            reverse = lay_out(arithmetic, rows, reverse_layout, moves, matrix.weights + arithmetic.PARTS * matrix.pitch)
        free, longest = reverse.weights + arithmetic.PARTS * reverse.pitch, pointer(plan)[LENGTH * count]
        memory = share_out(rows, free, len(reverse_layout[3]), longest if goes_back else 0)
        given = Seams(pointer(given_seams), pointer(given_seams) + given_seams.shape[1] * states)
        found = Seams(pointer(found_seams), pointer(found_seams) + given_seams.shape[1] * states)
        evidence = Table(pointer(scores), pointer(symbols), len(symbols) > 0)
        results = Table(pointer(out), pointer(symbols), evidence.by_symbol and is_counting)
        done, summed = 0, 0.0
        while done < count:
            pieces = pieces_from(rows, pointer(plan), count, done, weights)
            offset, divisor, is_exact = forward(arithmetic, rows, matrix, evidence, pieces, given, memory)
            mass = finish(arithmetic, rows, pieces, given, found, memory.final)
            if not is_exact or any_of(mass + divisor < arithmetic.LEAST_LOG):
                return INEXACT
            for piece in range(pieces.used):
                score = lane(offset + mass, piece)
                pointer(totals)[lane(pieces.sequence, piece)] += score
                summed += score
            done += pieces.used
            if not goes_back:
                continue
            if task == TRACE:
                trace(rows, matrix, pieces, given, found, memory, results.values)
            elif task == SMOOTH:
                smooth(arithmetic, rows, reverse, pieces, given, found, memory, results, writes, is_counting)
            elif task != SCORE:
                write_beliefs(arithmetic, rows, pieces, memory, results, task == LOG_FILTER)
        if task == SMOOTH and is_counting:
            add_tallies(rows, reverse_layout[4], memory.tallies, pointer(counts))
        return summed

    return vector_kernel(sweep, arithmetic.__name__.rpartition(".")[2], task, is_batch)
