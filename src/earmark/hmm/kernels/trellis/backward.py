"""The passes that may follow `forward` and read its history."""

from typing import Any

from earmark.compiler import inline
from earmark.hmm.kernels.trellis.job import Memory, Pieces, Seams, Table, rows_at
from earmark.hmm.kernels.trellis.matrix import BY_DIAGONAL, Matrix
from earmark.hmm.kernels.trellis.rows import Rows, add, read, row_sum
from earmark.simd.elementary import LOWEST, exp
from earmark.simd.lanes import WIDTH, lane, maximum, splat, where
from earmark.simd.memory import Pointer, Vectors, numbers

_TIE = 1e-11  # nats; paths this close are equal, so that rounding does not choose between them


@inline
def write_beliefs(arithmetic: Any, rows: Rows, pieces: Pieces, memory: Memory, out: Table, as_logs: bool) -> None:
    """Each frame's P(state | frames so far) or, `as_logs`, that up to a constant."""
    for t in range(pieces.longest):
        belief, at = memory.history + t * memory.hop + rows.stride, rows_at(rows, out, pieces, t)
        sums = splat(0.0)
        for block in range(rows.blocks):
            sums += arithmetic.values_of(belief + block, rows.pitch)
        scale = 1.0 / row_sum(rows, sums)
        for block in range(rows.blocks):
            if as_logs:
                values = arithmetic.logs_of(belief + block, rows.pitch)
            else:
                values = arithmetic.values_of(belief + block, rows.pitch) * scale
            add(rows, out.values, at, block, where(pieces.is_used & (pieces.length > t), values, 0.0))


@inline
def smooth(
    arithmetic: Any,
    rows: Rows,
    reverse: Matrix,
    pieces: Pieces,
    given: Seams,
    found: Seams,
    memory: Memory,
    out: Table,
    writes: bool,
    tallies: Vectors,
    counts: bool,
) -> None:
    """Each frame's posterior times its piece's weight, and the expected transitions."""
    shares, final, is_cut = memory.current, memory.final, pieces.after > 0
    known = where(is_cut, pieces.length, pieces.length - 1)  # the frame whose shares `final` has
    for block in range(rows.blocks):
        last = where(is_cut, read(rows, given.shares, pieces.after, block, 0.0), pieces.weight * exp(final[block]))
        final[block] = where(pieces.is_used, last, 0.0)
        shares[block] = where(known == pieces.longest, final[block], 0.0)
    for t in range(pieces.longest - 1, -1, -1):
        belief = memory.history + t * memory.hop + rows.stride
        arithmetic.retreat(rows, reverse, belief, shares)
        if counts:
            arithmetic.count(rows, reverse, belief, t, pieces.longest, tallies)
        if t + 1 >= pieces.shortest:
            for block in range(rows.blocks):
                shares[block] = where(known == t, final[block], shares[block])
        if writes:
            at = rows_at(rows, out, pieces, t)
            for block in range(rows.blocks):
                add(rows, out.values, at, block, where(pieces.length > t, shares[block], 0.0))
    for block in range(rows.blocks):
        add(rows, found.shares, pieces.before, block, shares[block])


@inline
def _origin(rows: Rows, matrix: Matrix, belief: Vectors, piece: int, state: int) -> int:
    """The last state from which `state` is best reached."""
    if rows.is_batch:
        block, position, spacing, shift, scale = state, 0, 1, piece, 3
    else:
        block, position, spacing, scale = state >> 3, state & (WIDTH - 1), WIDTH, 0
        shift = position if matrix.form == BY_DIAGONAL else 0
    enough, origin = maximum(numbers(belief + rows.stride)[(state << scale) + piece] - _TIE, LOWEST), 0
    for term in range(matrix.firsts[block], matrix.firsts[block + 1]):
        source = matrix.sources[term] + shift
        arrival = numbers(belief)[source] + numbers(matrix.weights)[term * spacing + position]
        origin = source if arrival >= enough else origin
    return origin >> scale


@inline
def trace(
    rows: Rows, matrix: Matrix, pieces: Pieces, given: Seams, found: Seams, memory: Memory, path: Pointer
) -> None:
    """Viterbi's path. At a seam, a state has a share of one. Only the winner's origins are ever worked out."""
    for piece in range(pieces.used):
        first, last, after = lane(pieces.first, piece), lane(pieces.length, piece) - 1, lane(pieces.after, piece)
        state = 0
        for other in range(rows.states - 1, -1, -1):
            best = numbers(memory.final)[other * WIDTH + piece if rows.is_batch else other] >= -_TIE
            state = other if (given.shares[after * rows.states + other] > 0 if after else best) else state
        belief = memory.history + last * memory.hop + rows.stride
        path[first + last] = _origin(rows, matrix, belief, piece, state) if after else state
    for t in range(pieces.longest - 2, -1, -1):
        belief = memory.history + t * memory.hop + rows.stride
        for piece in range(pieces.used):  # they take turns, as each step waits for the one before
            if t + 1 < lane(pieces.length, piece):
                at = lane(pieces.first, piece) + t
                path[at] = _origin(rows, matrix, belief, piece, path[at + 1])
    for piece in range(pieces.used):
        found.shares[lane(pieces.before, piece) * rows.states + path[lane(pieces.first, piece)]] += 1.0
