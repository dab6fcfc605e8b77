"""The passes that may follow `forward` and read its history."""

from typing import Any

from earmark.compiler import inline
from earmark.hmm.kernels.trellis.matrix import BY_DIAGONAL, Matrix
from earmark.hmm.kernels.trellis.operands import Memory, Pieces, Seams, Table, rows_at
from earmark.hmm.kernels.trellis.rows import Rows, add, read, row_sum, states_of
from earmark.simd.elementary import LOWEST, exp
from earmark.simd.lanes import WIDTH, Lanes, highest, lane, lane_numbers, lowest, maximum, minimum, splat, where
from earmark.simd.memory import Pointer, Vectors, gather, numbers, scatter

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
    counts: bool,
) -> None:
    """Each frame's posterior times its piece's weight, if it `writes`, and the expected transitions if it `counts`."""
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
            arithmetic.count(rows, reverse, belief, t, pieces.longest, memory.tallies)
        if t + 1 >= pieces.shortest:
            for block in range(rows.blocks):
                shares[block] += where(known == t, final[block], 0.0)
        if writes:
            at = rows_at(rows, out, pieces, t)
            for block in range(rows.blocks):
                add(rows, out.values, at, block, where(pieces.length > t, shares[block], 0.0))
    for block in range(rows.blocks):
        add(rows, found.shares, pieces.before, block, shares[block])


@inline
def _origin(rows: Rows, matrix: Matrix, belief: Vectors, state: int) -> int:
    """For a lone piece, the last state from which `state` is best reached."""
    block, position = state >> 3, state & (WIDTH - 1)
    shift = position if matrix.form == BY_DIAGONAL else 0
    enough, origin = maximum(numbers(belief + rows.stride)[state] - _TIE, LOWEST), 0
    for term in range(matrix.firsts[block], matrix.firsts[block + 1]):
        source = matrix.sources[term] + shift
        origin = source if numbers(belief)[source] + numbers(matrix.weights + term)[position] >= enough else origin
    return origin


@inline
def _origins(rows: Rows, matrix: Matrix, belief: Vectors, states: Lanes) -> Lanes:
    """`_origin` for each lane."""
    if not rows.is_batch:
        return splat(_origin(rows, matrix, belief, lane(states, 0)))
    enough = maximum(gather(numbers(belief + rows.stride), states * WIDTH + lane_numbers(), 1) - _TIE, LOWEST)
    origins, weights = splat(0), numbers(matrix.weights)
    if matrix.is_dense:
        for source in range(rows.states):
            origins = where(belief[source] + gather(weights + source, states, rows.states) >= enough, source, origins)
        return origins
    first, stop = gather(matrix.firsts, states, 1), gather(matrix.firsts + 1, states, 1)
    for number in range(highest(stop - first)):
        terms = maximum(minimum(first + number, stop - 1), 0)  # a state with fewer repeats its last
        sources = gather(matrix.sources, terms, 1)
        arrivals = gather(numbers(belief), sources + lane_numbers(), 1) + gather(weights, terms, 1)
        origins = where(arrivals >= enough, sources >> 3, origins)
    return origins


@inline
def trace(
    rows: Rows, matrix: Matrix, pieces: Pieces, given: Seams, found: Seams, memory: Memory, path: Pointer
) -> None:
    """Viterbi's path. At a seam, its state has a share of one. Only the winner's origins are ever worked out."""
    is_cut, last = pieces.after > 0, splat(rows.states - 1)
    for block in range(rows.blocks):
        shares = where(is_cut, read(rows, given.shares, pieces.after, block, 0.0) - 1.0, memory.final[block])
        last = minimum(last, where(shares >= -_TIE, states_of(rows, block), last))
    last = states = last if rows.is_batch else splat(lowest(last))
    known = where(is_cut, pieces.length, pieces.length - 1)  # the frame whose state is `last`
    for t in range(pieces.longest - 1, -1, -1):
        states = _origins(rows, matrix, memory.history + t * memory.hop + rows.stride, states)
        if t + 1 >= pieces.shortest:
            states = where(known > t, states, last)
        if rows.is_batch:  # what a lane writes past its piece's end, it writes over on reaching it
            scatter(path, pieces.first + minimum(pieces.length - 1, t), 1, states)
        else:
            path[lane(pieces.first, 0) + t] = lane(states, 0)
    for piece in range(pieces.used):
        found.shares[lane(pieces.before, piece) * rows.states + lane(states, piece)] += 1.0
