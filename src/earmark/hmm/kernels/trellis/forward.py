"""The forward pass."""

import math
from typing import Any

from earmark.compiler import inline
from earmark.hmm.kernels.trellis.matrix import Matrix
from earmark.hmm.kernels.trellis.operands import READ_TOGETHER, Memory, Pieces, Seams, Table, rows_at
from earmark.hmm.kernels.trellis.rows import Rows, add, read, row_max, row_sum
from earmark.simd.elementary import LOWEST, exp, log
from earmark.simd.lanes import WIDTH, Lanes, any_of, lane_numbers, maximum, splat, total, where
from earmark.simd.memory import Vectors, numbers, scatter


@inline
def _read_evidence(arithmetic: Any, rows: Rows, scores: Table, at: Lanes, row: Vectors) -> Lanes:
    """Return the log of what the row was divided by. That is NaN if a score is NaN or +inf."""
    if scores.by_symbol:
        zero = -math.inf if arithmetic.IS_MAX_PLUS else 0.0
        for block in range(rows.blocks):
            arithmetic.encode_given(row + block, rows.pitch, read(rows, scores.values, at, block, zero))
        return splat(0.0)
    peaks, faults = splat(LOWEST), splat(0.0)
    for block in range(rows.blocks):
        row[block] = logs = read(rows, scores.values, at, block, -math.inf)
        peaks, faults = maximum(peaks, logs), faults + maximum(0.0, logs) * 0.0
    peak = row_max(rows, peaks)
    for block in range(rows.blocks):
        arithmetic.encode(row + block, rows.pitch, row[block] - peak)
    return peak + row_sum(rows, faults)


@inline
def _read_ahead(arithmetic: Any, rows: Rows, scores: Table, pieces: Pieces, t: int, memory: Memory) -> Lanes:
    """As `_read_evidence`, for a lone piece's next frames. They are read as a batch and dealt out to their rows."""
    batch = Rows(rows.states, rows.states, rows.states, arithmetic.PARTS * rows.states, True)
    frames = t + lane_numbers()
    peaks = _read_evidence(arithmetic, batch, scores, rows_at(batch, scores, pieces, frames), memory.spare)
    for part in range(arithmetic.PARTS):
        column, read_in = numbers(memory.current + part * rows.pitch), memory.spare + part * rows.states
        for state in range(rows.states):
            scatter(column + state, lane_numbers(), rows.stride * WIDTH, read_in[state])
    return splat(total(where(frames < pieces.length, peaks, 0.0)))


@inline
def forward(
    arithmetic: Any, rows: Rows, matrix: Matrix, scores: Table, pieces: Pieces, given: Seams, memory: Memory
) -> tuple[Lanes, Lanes, bool]:
    """Leave each piece's last belief and prediction in `final`.

    Return the log of all that they were divided by, the last frame's part in that, and whether they are exact.
    """
    predicted, final = memory.history, memory.final
    for block in range(rows.blocks):
        arithmetic.encode(predicted + block, rows.pitch, read(rows, given.predictions, pieces.before, block, -math.inf))
    for part in range(2 * rows.stride):
        final[part] = splat(0.0)
    for ahead in range(0 if rows.is_batch else READ_TOGETHER):  # the padding has no chance
        last = memory.current + (ahead * rows.stride + rows.blocks - 1)
        arithmetic.encode_given(last, rows.pitch, splat(-math.inf if arithmetic.IS_MAX_PLUS else 0.0))
    offset = final_offset = final_divisor = splat(0.0)
    is_direct = rows.is_batch or scores.by_symbol
    for t in range(pieces.longest):
        ahead = 0 if is_direct else t % READ_TOGETHER
        if is_direct:
            offset += _read_evidence(arithmetic, rows, scores, rows_at(rows, scores, pieces, t), memory.current)
        elif ahead == 0:
            offset += _read_ahead(arithmetic, rows, scores, pieces, t, memory)
        evidence, left = memory.current + ahead * rows.stride, pieces.length - t
        belief, following = predicted + rows.stride, predicted + memory.hop
        divisor, is_exact = arithmetic.advance(rows, matrix, predicted, evidence, belief, following, left)
        if not is_exact:
            return offset, divisor, False
        predicted, offset = following, offset + divisor
        if t + 1 >= pieces.shortest and any_of(left == 1):
            final_offset += where(left == 1, offset, 0.0)
            final_divisor += where(left == 1, divisor, 0.0)
            for part in range(rows.stride):
                final[part] += where(left == 1, belief[part], 0.0)
                final[rows.stride + part] += where(left == 1, following[part], 0.0)
    return final_offset, final_divisor, True


@inline
def finish(arithmetic: Any, rows: Rows, pieces: Pieces, given: Seams, found: Seams, final: Vectors) -> Lanes:
    """Turn the last belief into a log posterior, and report the prediction after it. Return the log of its mass."""
    is_cut, peaks = pieces.after > 0, splat(-math.inf)
    for block in range(rows.blocks):
        may_stop = where(is_cut, 0.0, read(rows, given.shares, pieces.after, block, 0.0))
        final[block] = arithmetic.logs_of(final + block, rows.pitch) + may_stop
        peaks = maximum(peaks, final[block])
    mass = row_max(rows, peaks)
    if not arithmetic.IS_MAX_PLUS:
        sums = splat(0.0)
        for block in range(rows.blocks):
            sums += exp(final[block] - mass)
        mass += log(row_sum(rows, sums))
    for block in range(rows.blocks):
        final[block] -= mass
        if any_of(is_cut):
            onward = arithmetic.logs_of(final + rows.stride + block, rows.pitch) - maximum(mass, LOWEST)
            add(rows, found.predictions, pieces.after, block, where(pieces.is_used, onward, 0.0))
    return mass
