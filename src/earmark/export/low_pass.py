"""Keeping a stream within the band that a model learned from, as the resamplers of `BlockStream` do."""

import numpy as np
from scipy.linalg import convolution_matrix

from earmark.arrays import Singles
from earmark.audio.sound import RATE
from earmark.audio.stream import BlockStream

_ROW = 32  # samples that one matrix product gives


class LowPass:
    """A filter with the resamplers' own impulse response. Its output is `delay` samples late."""

    def __init__(self, highest_rate: float, delay: int) -> None:
        stream, impulse = BlockStream(RATE, highest_rate, delay), np.eye(1, 2 * delay + 1, delay, np.float32)[0]
        response = np.concatenate([*stream.push(impulse), stream.finish(0)])[: len(impulse), 0]
        self._delay, self._matrix = delay, np.ascontiguousarray(convolution_matrix(response[::-1], _ROW))

    def start(self) -> Singles:
        return np.zeros(2 * self._delay, np.float32)

    def step(self, earlier: Singles, samples: Singles) -> tuple[Singles, Singles]:
        joined = np.concatenate([earlier, samples])
        rows = np.arange(len(samples) // _ROW)[:, None] + np.arange(len(self._matrix) // _ROW)
        windows = joined.reshape(-1, _ROW)[rows].reshape(len(rows), -1)
        return joined[len(samples) :], (windows @ self._matrix).ravel()
