"""Sound that arrives in pieces, as blocks of one size at the rate of analysis."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import soxr
from numpy.typing import ArrayLike

from earmark.arrays import Singles
from earmark.audio.sound import RATE, check_extent, checked_samples
from earmark.errors import EarmarkError

_PIECE = 1 << 17  # samples that are worked on at once


class BlockStream:
    """However the samples are cut into pushes, the blocks are the same. They hold no more than `highest_rate` can."""

    def __init__(self, rate: float, highest_rate: float, block: int, name: str = "The stream") -> None:
        check_extent(name, 0, rate)
        self._rates, self._block, self._name = (rate, min(rate, highest_rate), RATE), block, name
        self._waiting: Singles | None = None
        self._resamplers: list[soxr.ResampleStream] = []
        self._samples = 0

    @property
    def seconds(self) -> float:
        """Of all that has been pushed."""
        return self._samples / self._rates[0]

    def push(self, samples: ArrayLike) -> Iterator[Singles]:
        """`samples` is (frames,) or (frames, channels). Each result is some whole blocks, as (frames, channels)."""
        given = checked_samples(samples, self._name)
        for start in range(0, len(given), _PIECE):
            piece = given[start : start + _PIECE]
            if len(blocks := self._push(piece.reshape(len(piece), -1))):
                yield blocks

    def _push(self, piece: Singles) -> Singles:
        if self._waiting is None:
            self._waiting = piece[:0]
            self._resamplers = [soxr.ResampleStream(a, b, piece.shape[1]) for a, b in pairwise(self._rates) if a != b]
        if piece.shape[1] != self._waiting.shape[1]:
            raise EarmarkError(f"{self._name}: had {self._waiting.shape[1]} channels, and now has {piece.shape[1]}.")
        self._samples += len(piece)
        waiting = np.concatenate([self._waiting, self._resampled(piece, last=False)])
        ready = len(waiting) // self._block * self._block
        self._waiting = waiting[ready:].copy()
        return waiting[:ready]

    def finish(self, silence: int) -> Singles:
        """What is left, and at least `silence` samples of nothing."""
        if self._waiting is None:
            return np.empty((0, 1), np.float32)
        rest = np.concatenate([self._waiting, self._resampled(self._waiting[:0], last=True)])
        return np.pad(rest, ((0, silence + -(len(rest) + silence) % self._block), (0, 0)))

    def _resampled(self, samples: Singles, last: bool) -> Singles:
        for resampler in self._resamplers:
            samples = resampler.resample_chunk(np.ascontiguousarray(samples), last)
        return samples
