"""Working memory for kernels, and tiles: runs of frames laid out feature by feature, ready to load as vectors."""

import math

import numpy as np

from earmark.arrays import Floats
from earmark.compiler import inline
from earmark.simd.lanes import TILE, WIDTH, Lanes, first_lanes, peek, poke, store, store_only


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, where a vector loads twice as fast."""
    size = math.prod(shape)
    room = np.zeros(size + WIDTH)
    skip = -room.ctypes.data // 8 % WIDTH
    return room[skip : skip + size].reshape(shape)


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
        store_only(array, at, vector, first_lanes(array.size - at))


@inline
def transpose(frames: Floats, first: int, count: int, work: Floats) -> None:
    features = frames.shape[1]
    for d in range(features):
        for t in range(count):
            poke(work, d * TILE + t, peek(frames, (first + t) * features + d))
