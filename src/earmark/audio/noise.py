"""Synthetic noise, for testing a model under interference."""

import numpy as np
import scipy.fft

from earmark.arrays import Singles
from earmark.audio.sound import Sound, powers_over

_LOWEST_HZ = 100  # below this the noise is flat, so that its power is not spent on rumble


def speech_power(sound: Sound) -> float:
    """The mean power of the 20 ms frames within 20 dB of the loudest, so that pauses do not count."""
    powers = powers_over(sound.samples, min(int(sound.rate) // 50, len(sound.samples)))
    return float(powers[powers >= powers.max() / 100].mean())


def pink_noise(length: int, rate: float, rng: np.random.Generator) -> Singles:
    """Of unit power."""
    size = scipy.fft.next_fast_len(max(length, 64), real=True)
    slope = np.maximum(np.fft.rfftfreq(size, 1 / rate), _LOWEST_HZ).astype(np.float32) ** -0.5
    noise = scipy.fft.irfft(rng.standard_normal(2 * len(slope), np.float32).view(np.complex64) * slope, size)
    return np.asarray(noise[:length] / noise.std(), np.float32)


def with_noise(sound: Sound, ratios_db: list[float], rng: np.random.Generator) -> list[Sound]:
    """The sound under the same pink noise at each signal-to-noise ratio."""
    noise = pink_noise(len(sound.samples), sound.rate, rng) * speech_power(sound) ** 0.5
    return [Sound((sound.samples.T + noise * 10 ** (-ratio / 20)).T, sound.rate) for ratio in ratios_db]
