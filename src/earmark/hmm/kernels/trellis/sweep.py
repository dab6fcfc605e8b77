"""The kernel: it shares out memory, lays the matrix out, and takes the pieces through the passes."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from earmark.arrays import Array, Floats, Ints
from earmark.compiler import inline, vector_kernel
from earmark.hmm.kernels.trellis.backward import smooth, trace, write_beliefs
from earmark.hmm.kernels.trellis.forward import finish, forward
from earmark.hmm.kernels.trellis.job import READ_TOGETHER, Memory, Pieces, Seams, Table
from earmark.hmm.kernels.trellis.matrix import BY_DIAGONAL, IN_BATCH, Matrix
from earmark.hmm.kernels.trellis.rows import Rows
from earmark.simd.lanes import WIDTH, any_of, highest, lane, lane_numbers, lowest, maximum, minimum, splat, total, where
from earmark.simd.memory import Vectors, gather, load, numbers, pointer, vectors

SCORE, FILTER, LOG_FILTER, SMOOTH, TRACE = range(5)  # what follows the forward pass
FIRST, LENGTH, BEFORE, AFTER, SEQUENCE = range(5)  # the rows of a table of pieces
INEXACT = math.inf
_WORKING_ROWS = READ_TOGETHER + 2

type Layout = tuple[int, bool, Ints, Ints, Ints]  # form, is dense, firsts, sources, and each weight's place or -1


def work_size(parts: int, pitch: int, layout: Layout, reverse: Layout) -> tuple[int, int]:
    """How many numbers of memory a sweep needs, and how many more for each frame of a piece that it goes back over."""
    row = WIDTH * parts * pitch
    return parts * (len(layout[4]) + len(reverse[4])) + WIDTH * (len(reverse[3]) + 2) + (
        _WORKING_ROWS + 2
    ) * row, 2 * row


@inline
def _lay_out(arithmetic: Any, layout: Layout, moves: Floats, weights: Vectors, is_batch: bool) -> Matrix:
    form, is_dense, firsts, sources, places = layout
    pitch, least = len(places) // WIDTH, splat(1.0)
    for at in range(pitch):
        own = load(places, at * WIDTH)
        values = where(own < 0, -math.inf if arithmetic.IS_MAX_PLUS else 0.0, gather(moves, maximum(own, 0), 1))
        least = minimum(least, where(values > 0.0, values, 1.0))
        arithmetic.encode_given(weights + at, pitch, values)
    form = IN_BATCH if is_batch else form & BY_DIAGONAL
    return Matrix(form, is_dense, pointer(firsts), pointer(sources), weights, pitch, lowest(least))


@inline
def _add_up(layout: Layout, tallies: Vectors, counts: Floats) -> None:
    form, places = layout[0], pointer(layout[4])
    for at in range(len(layout[4])):
        if places[at] >= 0:
            pointer(counts)[places[at]] += total(tallies[at]) if form == IN_BATCH else numbers(tallies)[at]


@cache
def compiled(arithmetic: Any, task: int, is_batch: bool) -> Callable[..., float]:
    """The kernel for one arithmetic and task, which leaves out the code of the others."""

    def sweep(
        layout: Layout,
        reverse_layout: Layout,
        moves: Floats,
        scores: Floats,
        symbols: Ints,
        pieces: Ints,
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

        `pieces` come longest first. Only if it `goes_back` does a second pass follow. `symbols`, `weights`, `out` and
        `counts` may be empty. If there are `counts` and `symbols`, `out` has a row for each symbol.
        """
        states, count = scores.shape[1], pieces.shape[1]
        rows = Rows(states, len(layout[2]) - 1, pitch, arithmetic.PARTS * pitch, is_batch)
        matrix = reverse = _lay_out(arithmetic, layout, moves, vectors(work), is_batch)
        tallies = matrix.weights + arithmetic.PARTS * matrix.pitch
        if task == SMOOTH:
            reverse = _lay_out(arithmetic, reverse_layout, moves, tallies, is_batch)
            tallies = tallies + arithmetic.PARTS * reverse.pitch
            for term in range(len(reverse_layout[3])):
                tallies[term] = splat(0.0)
        current, hop = tallies + len(reverse_layout[3]) + 1, 2 * rows.stride if goes_back else 0
        memory = Memory(current, current + READ_TOGETHER * rows.stride, current + _WORKING_ROWS * rows.stride, hop)
        if pitch > rows.blocks and not is_batch:  # an overhanging load must meet finite numbers
            for at in range(-1, (_WORKING_ROWS + 2) * rows.stride + hop * pointer(pieces)[LENGTH * count], pitch):
                current[at] = splat(0.0)
        given = Seams(pointer(given_seams), pointer(given_seams) + given_seams.shape[1] * states)
        found = Seams(pointer(found_seams), pointer(found_seams) + given_seams.shape[1] * states)
        evidence = Table(pointer(scores), pointer(symbols), len(symbols) > 0)
        lanes, summed = WIDTH if is_batch else 1, 0.0
        for number in range((count + lanes - 1) // lanes):
            first = number * lanes
            numbered = first + lane_numbers() if is_batch else splat(first)
            own, table = minimum(numbered, count - 1), pointer(pieces)
            length, sequence = gather(table + LENGTH * count, own, 1), gather(table + SEQUENCE * count, own, 1)
            group = Pieces(
                gather(table + FIRST * count, own, 1),
                length,
                gather(table + BEFORE * count, own, 1),
                gather(table + AFTER * count, own, 1),
                gather(weights, sequence, 1) if len(weights) else splat(1.0),
                numbered < count,
                minimum(count - first, lanes),
                lowest(length),
                highest(length),
            )
            offset, divisor, is_exact = forward(arithmetic, rows, matrix, evidence, group, given, memory)
            mass = finish(arithmetic, rows, group, given, found, memory.final)
            if not is_exact or any_of(mass + divisor < arithmetic.LEAST_LOG):
                return INEXACT
            for piece in range(group.used):
                pointer(totals)[lane(sequence, piece)] += lane(offset + mass, piece)
                summed += lane(offset + mass, piece)
            if not goes_back:
                continue
            if task == TRACE:
                trace(rows, matrix, group, given, found, memory, pointer(out))
            elif task == SMOOTH:
                shares = Table(pointer(out), evidence.symbols, evidence.by_symbol and len(counts) > 0)
                smooth(
                    arithmetic,
                    rows,
                    reverse,
                    group,
                    given,
                    found,
                    memory,
                    shares,
                    len(out) > 0,
                    tallies,
                    len(counts) > 0,
                )
            elif task != SCORE:
                write_beliefs(
                    arithmetic, rows, group, memory, Table(pointer(out), evidence.symbols, False), task == LOG_FILTER
                )
        if task == SMOOTH and len(counts):
            _add_up(reverse_layout, tallies, counts)
        return summed

    return vector_kernel(sweep, arithmetic.__name__.rpartition(".")[2], task, is_batch)
