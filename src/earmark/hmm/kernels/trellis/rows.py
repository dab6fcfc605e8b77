"""A row holds a number for each state, as `blocks` vectors. There are two ways to fill the lanes.

In a batch, each lane follows a piece of data of its own, and each state takes a whole vector. Otherwise there is one
piece, and a vector holds eight states. The functions here and in `matrix` hide the difference.
"""

import math
from typing import NamedTuple

from earmark.compiler import inline
from earmark.simd.lanes import WIDTH, Lanes, highest, lane, lane_numbers, maximum, splat, total, where
from earmark.simd.memory import Pointer, Vectors, add_first, gather, load, load_first, scatter_add, store


class Rows(NamedTuple):
    """If a number has several parts, those of a row lie `pitch` vectors apart. A whole row takes `stride`."""

    states: int
    blocks: int
    pitch: int
    stride: int
    is_batch: bool


@inline
def row_sum(rows: Rows, sums: Lanes) -> Lanes:
    """From the sum of a row's blocks, the sum over each lane's states."""
    return sums if rows.is_batch else splat(total(sums))


@inline
def row_max(rows: Rows, peaks: Lanes) -> Lanes:
    return peaks if rows.is_batch else splat(highest(peaks))


@inline
def row_peak(rows: Rows, row: Vectors) -> Lanes:
    """Each lane's highest logarithm, or zero if all are -inf."""
    peaks = splat(-math.inf)
    for block in range(rows.blocks):
        peaks = maximum(peaks, row[block])
    peak = row_max(rows, peaks)
    return where(peak > -math.inf, peak, 0.0)


@inline
def states_of(rows: Rows, block: int) -> Lanes:
    """The state that each lane holds. Those past the last are padding."""
    return splat(block) if rows.is_batch else block * WIDTH + lane_numbers()


@inline
def read(rows: Rows, table: Pointer, at: Lanes, block: int, padding: float) -> Lanes:
    """A block of each lane's row `at` of a table of (any, states)."""
    if rows.is_batch:
        return gather(table + block, at, rows.states)
    return load_first(table, lane(at, 0) * rows.states + block * WIDTH, rows.states - block * WIDTH, padding)


@inline
def add(rows: Rows, table: Pointer, at: Lanes, block: int, vector: Lanes) -> None:
    """Add to what `read` reads."""
    first, left = lane(at, 0) * rows.states + block * WIDTH, rows.states - block * WIDTH
    if rows.is_batch:
        scatter_add(table + block, at, rows.states, vector)
    elif left >= WIDTH:
        store(table, first, load(table, first) + vector)
    else:
        add_first(table, first, vector, left)


@inline
def look_up(rows: Rows, values: Pointer, at: Lanes) -> Lanes:
    """Each lane's `values[at]`."""
    return gather(values, at, 1) if rows.is_batch else splat(values[lane(at, 0)])
