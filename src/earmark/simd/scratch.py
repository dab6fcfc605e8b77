"""Working memory for kernels, and tiles: runs of frames laid out feature by feature, ready to load as vectors."""

import math
import threading

import numpy as np

from earmark.arrays import Floats
from earmark.compiler import inline
from earmark.simd.lanes import TILE, WIDTH, Lanes, lane_numbers, minimum, splat, total
from earmark.simd.memory import Pointer, gather, load, pointer, scatter, store, store_first

_MOST_KEPT = 1 << 22  # numbers


class _Kept(threading.local):
    work = np.empty(0)


_kept = _Kept()


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, where a vector loads twice as fast."""
    size = math.prod(shape)
    room = np.zeros(size + WIDTH)
    skip = -room.ctypes.data // 8 % WIDTH
    return room[skip : skip + size].reshape(shape)


def reusable(size: int) -> Floats:
    """At least `size` numbers, good until this thread's next call. Fresh memory would cost a page fault for each page."""
    work: Floats = _kept.work
    if len(work) < size:
        work = np.empty(size)
        if size <= _MOST_KEPT:
            _kept.work = work
    return work


def tiles(count: int) -> Floats:
    return aligned_zeros(count * TILE)


@inline
def store_onward(array: Floats, at: int, vector: Lanes) -> None:
    """For an array that is written from start to end, where lanes past a row's end are overwritten by the next.

    Only the array's last lanes need a mask, and with AVX2 a masked store takes several times as long.
    """
    if at + WIDTH <= array.size:
        store(array, at, vector)
    else:
        store_first(array, at, vector, array.size - at)


@inline
def read_columns(table: Floats, first: int, work: Floats | Pointer) -> bool:
    """Make a tile of each column, from row `first` on. The last row repeats. Return whether all are finite."""
    columns, faults = table.shape[1], splat(0.0)
    for part in range(TILE // WIDTH):
        rows = minimum(first + part * WIDTH + lane_numbers(), len(table) - 1)
        for column in range(columns):
            values = gather(pointer(table) + column, rows, columns)
            store(work, column * TILE + part * WIDTH, values)
            faults += values * 0.0
    return total(faults) == 0  # type: ignore[no-any-return]


@inline
def write_columns(work: Floats | Pointer, first: int, table: Floats) -> None:
    """The inverse of `read_columns`."""
    columns = table.shape[1]
    for part in range(TILE // WIDTH):
        rows = minimum(first + part * WIDTH + lane_numbers(), len(table) - 1)
        for column in range(columns):
            scatter(pointer(table) + column, rows, columns, load(work, column * TILE + part * WIDTH))
