"""Sound in memory."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import ArrayLike

from earmark.arrays import Array, Singles, for_kernels
from earmark.errors import EarmarkError

RATE = 16_000  # everything is analysed at this rate
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000
LONGEST_SECONDS, MOST_CHANNELS = 600, 64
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
    floats = samples.astype(np.float32) / np.float32(half)
    return floats - 1 if samples.dtype.kind == "u" else floats


def checked_samples(samples: ArrayLike, name: str) -> Singles:
    """As floats of shape (frames,) or (frames, channels). An axis that is too long for channels is the frames."""
    if isinstance(samples, bytes | bytearray) or (isinstance(samples, memoryview) and samples.format == "B"):
        raise EarmarkError(
            f"{name}: bytes do not say what a sample is. For 16 bits, give np.frombuffer(data, 'int16')."
        )
    array = np.asarray(samples)
    if (
        array.dtype.kind not in "iuf"
        or array.ndim not in (1, 2)
        or (array.ndim == 2 and min(array.shape) > MOST_CHANNELS)
    ):
        raise EarmarkError(f"{name}: must be an array of numbers, (frames,) or (frames, channels).")
    floats = as_floats(array.T if array.shape[-1] > MOST_CHANNELS else array)
    if not (floats.max(initial=0) < _LARGEST and floats.min(initial=0) > -_LARGEST):
        raise EarmarkError(f"{name}: holds samples that are NaN, infinite or absurdly large.")
    return floats


def powers_over(samples: Singles, size: int) -> Singles:
    """The power in each whole stretch of `size` frames, without any offset, as a mean over the channels."""
    stretches = len(samples) // size
    channels = np.ascontiguousarray(np.atleast_2d(samples[: stretches * size].T))
    return np.asarray(channels.reshape(len(channels), stretches, size).var(axis=2).mean(axis=0))


@dataclass(frozen=True)
class Sound:
    """`samples` is (frames,), or (frames, channels) if there are several."""

    samples: Singles
    rate: float

    @staticmethod
    def of(samples: ArrayLike, rate: float, name: str = "samples") -> Sound:
        """From samples that have not been checked."""
        floats = checked_samples(samples, name)
        if not floats.size:
            raise EarmarkError(f"{name}: holds no sound. Record it again, or remove it.")
        check_extent(name, len(floats), rate)
        return Sound(for_kernels(floats.ravel() if floats.size == len(floats) else floats, np.float32), rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at_rate(self, rate: float = RATE) -> Singles:
        if self.rate == rate:
            return self.samples
        # An offset would ring at the ends, where the resampler assumes zeros.
        return np.asarray(soxr.resample(self.samples - self.samples.mean(axis=0), self.rate, rate))
