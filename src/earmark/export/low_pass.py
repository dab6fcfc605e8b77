"""Keeping a stream within the band that a model learned from, as the resamplers of `BlockStream` do."""

import numpy as np
from scipy.linalg import convolution_matrix

from earmark.arrays import Singles
from earmark.audio.sound import RATE
from earmark.audio.stream import BlockStream

_ROW = 32  # samples that one matrix product gives


class LowPass:
    """A filter with the resamplers' own impulse response. Its output is one `block` late."""

    def __init__(self, highest_rate: float, block: int) -> None:
        stream, impulse = BlockStream(RATE, highest_rate, block), np.eye(1, 2 * block + 1, block, np.float32)[0]
        response = np.concatenate([*stream.push(impulse), stream.finish(0)])[: len(impulse), 0]
        self._block, self._matrix = block, np.ascontiguousarray(convolution_matrix(response[::-1], _ROW))
        self._windows = np.arange(block // _ROW)[:, None] + np.arange(len(self._matrix) // _ROW)

    def start(self) -> Singles:
        return np.zeros(2 * self._block, np.float32)

    def step(self, earlier: Singles, samples: Singles) -> tuple[Singles, Singles]:
        joined = np.concatenate([earlier, samples])
        windows = joined.reshape(-1, _ROW)[self._windows].reshape(len(self._windows), -1)
        return joined[self._block :], (windows @ self._matrix).ravel()
