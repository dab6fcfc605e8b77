"""Log mel powers relative to the sound nearby, so that the level and the microphone matter little."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import Singles
from earmark.speech.stored import Stored

_CENTRES, _SCALE = np.array([150, 4], np.float32), np.float32(0.4)  # give about zero mean and unit variance
_CHUNK = 128  # frames that are normalised at once


@dataclass(frozen=True)
class Normalisation:
    """Compares each frame with those from `behind` frames before it to `ahead` frames after it.

    A band counts as no quieter than `floor` times the loudest of them, so that digital silence and a quiet room look
    alike. `stride` frames make one frame of the result.
    """

    behind: int
    ahead: int
    floor: float
    stride: int

    @property
    def context(self) -> int:
        return self.behind + self.ahead

    @cached_property
    def _windows(self) -> Singles:
        """A row for each frame of a chunk, with ones over its window."""
        offsets = np.arange(_CHUNK + self.context) - np.arange(_CHUNK)[:, None]
        return ((offsets >= 0) & (offsets <= self.context)).astype(np.float32)

    def __call__(self, powers: Singles) -> Singles:
        """From (`context` + frames, bands) to (frames / `stride`, features).

        There are two features for each power: against the loudest frame nearby, and against its band's mean. They are
        laid out by pairs of bands, so that a convolution can run along frequency.
        """
        firsts = range(0, len(powers) - self.context, _CHUNK)
        return np.concatenate([self._chunk(powers[first : first + _CHUNK + self.context]) for first in firsts])

    def _chunk(self, powers: Singles) -> Singles:
        frames, bands = len(powers) - self.context, powers.shape[1]
        windows = self._windows[:frames, : len(powers)]
        peaks = (windows * (powers.sum(axis=1) / bands)).max(axis=1, keepdims=True, initial=1e-20)
        least = peaks * np.float32(self.floor)
        own = powers[self.behind :][:frames] + least
        means = windows @ powers / np.float32(self.context + 1) + least
        ratios = np.concatenate([(own * (_CENTRES[0] / peaks))[..., None], (own * _CENTRES[1] / means)[..., None]], -1)
        features: Singles = np.log(ratios).reshape(-1, self.stride, bands // 2, 4).swapaxes(1, 2) * _SCALE
        return features.reshape(frames // self.stride, -1)

    @staticmethod
    def restore(stored: Stored) -> Normalisation:
        behind, ahead, stride = (
            stored.whole("behind", 0, 500),
            stored.whole("ahead", 0, 100),
            stored.whole("stride", 1, 4),
        )
        if ahead % stride or _CHUNK % stride:
            raise ValueError("the normalisation must look a whole number of frames ahead")
        return Normalisation(behind, ahead, stored.number("floor", 1e-8, 1), stride)
