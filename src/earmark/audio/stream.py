"""Mel powers from sound that arrives in pieces."""

import numpy as np
import soxr
from numpy.typing import ArrayLike

from earmark.arrays import Singles
from earmark.audio.sound import RATE, check_extent, checked_samples
from earmark.audio.spectrum import HOP, Bank, frame_count
from earmark.errors import EarmarkError


class PowerStream:
    """However the samples are cut into pushes, the frames are the same.

    The channels' powers are added, so a dead or inverted channel does no harm. Bands above `highest_hz` are silenced.
    """

    def __init__(self, bank: Bank, rate: float, highest_hz: float, name: str = "The stream") -> None:
        check_extent(name, 0, rate)
        self._bank, self._rate, self._name, self._is_heard = bank, rate, name, bank.centres_hz < highest_hz
        self._waiting: Singles | None = None
        self._samples = 0

    @property
    def seconds(self) -> float:
        """Of all that has been pushed."""
        return self._samples / self._rate

    def push(self, samples: ArrayLike, last: bool = False) -> Singles:
        """`samples` is (frames,) or (frames, channels)."""
        given = checked_samples(samples, self._name)
        self._samples += len(given)
        given = given[:, None] if given.ndim == 1 else given
        if self._waiting is None:
            self._waiting = given[:0]
            self._resampler = soxr.ResampleStream(self._rate, RATE, given.shape[1]) if self._rate != RATE else None
        if not len(given):
            given = self._waiting[:0]
        elif given.shape[1] != self._waiting.shape[1]:
            raise EarmarkError(f"{self._name}: had {self._waiting.shape[1]} channels, and now has {given.shape[1]}.")
        if self._resampler:
            given = self._resampler.resample_chunk(np.ascontiguousarray(given), last)
        waiting = np.concatenate([self._waiting, given])
        self._waiting = waiting[frame_count(len(waiting)) * HOP :].copy()
        return np.asarray(
            sum(self._bank.powers(np.ascontiguousarray(channel)) for channel in waiting.T) * self._is_heard
        )
