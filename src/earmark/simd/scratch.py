"""Working memory for kernels, and tiles: runs of frames laid out feature by feature, ready to load as vectors."""

import threading

import numpy as np

from earmark.arrays import Floats
from earmark.compiler import inline
from earmark.simd.lanes import TILE, WIDTH, lane_numbers, minimum, splat, total
from earmark.simd.memory import Pointer, gather, load, pointer, prefetch, scatter, store

_AHEAD = 2 * TILE  # rows; reading down the columns is a pattern that the processor does not foresee
_MOST_KEPT = 1 << 22  # numbers


class _Kept(threading.local):
    work = np.empty(0)


_kept = _Kept()


def reusable(size: int) -> Floats:
    """At least `size` numbers, good until this thread's next call. Fresh memory would cost page faults."""
    work: Floats = _kept.work
    if len(work) < size:
        work = np.empty(size)
        if size <= _MOST_KEPT:
            _kept.work = work
    return work


@inline
def read_columns(table: Floats, first: int, work: Pointer) -> bool:
    """Make a tile of each column, from row `first` on. The last row repeats. Return whether all are finite."""
    columns, faults = table.shape[1], splat(0.0)
    for part in range(TILE // WIDTH):
        rows = minimum(first + part * WIDTH + lane_numbers(), len(table) - 1)
        for column in range(columns):
            prefetch(table, (first + _AHEAD + part * WIDTH) * columns + column * WIDTH)
            values = gather(pointer(table) + column, rows, columns)
            store(work, column * TILE + part * WIDTH, values)
            faults += values * 0.0
    return total(faults) == 0  # type: ignore[no-any-return]


@inline
def write_columns(work: Pointer, first: int, table: Floats) -> None:
    """The inverse of `read_columns`."""
    columns = table.shape[1]
    for part in range(TILE // WIDTH):
        rows = minimum(first + part * WIDTH + lane_numbers(), len(table) - 1)
        for column in range(columns):
            scatter(pointer(table) + column, rows, columns, load(work, column * TILE + part * WIDTH))
