"""Working memory for kernels, and tiles: runs of frames laid out feature by feature, ready to load as vectors."""

import math
import threading

import numpy as np

from earmark.arrays import Floats
from earmark.compiler import inline
from earmark.simd.lanes import TILE, WIDTH, Lanes
from earmark.simd.memory import peek, poke, store, store_first

_MOST_KEPT = 1 << 22  # numbers
_kept = threading.local()


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, where a vector loads twice as fast."""
    size = math.prod(shape)
    room = np.zeros(size + WIDTH)
    skip = -room.ctypes.data // 8 % WIDTH
    return room[skip : skip + size].reshape(shape)


def reusable(size: int) -> Floats:
    """At least `size` numbers, good until this thread's next call. Fresh memory would cost a page fault for each page."""
    if len(work := getattr(_kept, "work", ())) < size:
        work = np.empty(size)
        if size <= _MOST_KEPT:
            _kept.work = work
    return np.asarray(work)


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
def transpose(frames: Floats, first: int, count: int, work: Floats) -> None:
    features = frames.shape[1]
    for d in range(features):
        for t in range(count):
            poke(work, d * TILE + t, peek(frames, (first + t) * features + d))
