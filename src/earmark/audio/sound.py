"""One channel of sound in memory."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import ArrayLike

from earmark.arrays import Array, Singles, for_kernels
from earmark.errors import EarmarkError

RATE = 16_000  # everything is analysed at this rate
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000
LONGEST_SECONDS = 600
_LARGEST = 2.0**32  # floats that were never scaled down from integers are still below this


def check_extent(name: str, frames: int, rate: float) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise EarmarkError(f"{name}: the sample rate, {rate}, must be from {LOWEST_RATE} to {HIGHEST_RATE} Hz.")
    if frames > LONGEST_SECONDS * rate:
        raise EarmarkError(f"{name}: is longer than {LONGEST_SECONDS // 60} minutes. Cut it into clips.")


def as_floats(samples: Array) -> Singles:
    """Samples of any numeric type, with integers scaled so that their full range is -1 to 1."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    # Python's own integers arrive as int64, which no device delivers: they will be 16-bit values.
    half = 2.0 ** (8 * (2 if samples.itemsize == 8 else samples.itemsize) - 1)
    return (samples / half - (samples.dtype.kind == "u")).astype(np.float32)


def checked_samples(samples: ArrayLike, name: str) -> Singles:
    array = np.asarray(samples)
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise EarmarkError(f"{name}: must be an array of numbers, (frames,) or (frames, channels).")
    floats = as_floats(array)
    if not (floats.max(initial=0) < _LARGEST and floats.min(initial=0) > -_LARGEST):
        raise EarmarkError(f"{name}: holds samples that are NaN, infinite or absurdly large.")
    return floats


@dataclass(frozen=True)
class Sound:
    samples: Singles
    rate: float

    @staticmethod
    def of(samples: ArrayLike, rate: float, name: str = "samples") -> "Sound":
        """Check samples, (frames,) or with a shorter axis of channels, and keep the loudest channel.

        An average would be cancelled by a channel that is wired in reverse.
        """
        floats = checked_samples(samples, name)
        if not floats.size:
            raise EarmarkError(f"{name}: holds no sound. Record it again, or remove it.")
        check_extent(name, max(floats.shape), rate)
        if floats.ndim == 2:
            channels = floats.T if len(floats) > floats.shape[1] else floats
            floats = max(channels, key=np.var) if len(channels) > 1 else channels[0]
        return Sound(for_kernels(floats, np.float32), rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at_rate(self, rate: float = RATE) -> Singles:
        # An offset would ring at the ends, where the resampler assumes zeros.
        return self.samples if self.rate == rate else soxr.resample(self.samples - self.samples.mean(), self.rate, rate)
