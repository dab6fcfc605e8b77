"""Other voices, microphones and rooms, imitated on mel powers, where that costs almost nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Floats, Singles, pick
from earmark.audio import backgrounds
from earmark.audio.backgrounds import wander
from earmark.audio.sound import RATE
from earmark.audio.spectrum import Bank
from earmark.compiler import kernel

_BACKGROUNDS, _CHANNELS, _VOICES = 240, 512, 512
_WARP, _WOBBLE = 0.2, 0.03  # of the logarithm of frequency: for the whole vocal tract, and from band to band
_FRAMES_PER_DRIFT = 12
_ECHOING, _CLEAN, _TELEPHONED = 0.25, 0.35, 0.12  # shares of the rooms
_LOWEST_DB, _HIGHEST_DB = -4, 28  # speech over noise


@kernel
def _resample(powers: Singles, times: Floats, places: Singles, gains: Singles, out: Singles) -> None:
    """Read `powers` at fractional frames and bands. Beyond its ends lies silence."""
    last, bands = len(powers) - 1, powers.shape[1]
    for t in range(len(times)):
        if not -0.5 <= times[t] <= last + 0.5:
            continue
        frame = min(max(math.floor(times[t]), 0), last)
        early, late, onward = powers[frame], powers[min(frame + 1, last)], max(times[t] - frame, 0.0)
        for band in range(bands):
            low = min(int(places[band]), bands - 2)
            upward = places[band] - low
            first = early[low] + upward * (early[low + 1] - early[low])
            second = late[low] + upward * (late[low + 1] - late[low])
            out[t, band] = max(first + onward * (second - first), 0.0) * gains[band]


@kernel
def _reverberate(powers: Singles, share: float, decay: float, tail: Singles) -> None:
    for t in range(len(powers)):
        for band in range(powers.shape[1]):
            direct = powers[t, band]
            powers[t, band] += share * tail[band]
            tail[band] = decay * tail[band] + (1 - decay) * direct


@dataclass(frozen=True, eq=False)
class Distorter:
    """Stocks of random voices (where each band is read from), channels (each band's gain) and backgrounds.

    `loudness` weighs the bands so that their sum follows the waveform's power, and `blur` smooths the harmonics
    away. `drift` is how far level and timbre wander within a word.
    """

    voices: Singles
    channels: Singles
    backgrounds: Sequence[Singles]
    loudness: Singles
    telephones: Singles
    blur: Singles
    drift: float

    @staticmethod
    def make(
        bank: Bank, speech: Sequence[Singles], room: Sequence[Singles], drift: float, rng: np.random.Generator
    ) -> "Distorter":
        """`speech` feeds the babble. `room` is recorded noise, which then makes up a third of the backgrounds."""
        centres, bands = bank.centres_hz, len(bank.centres_hz)
        white = bank.powers(rng.standard_normal(30 * RATE, np.float32))
        # A band's response to white noise, over its width, undoes whatever tilt the front end has.
        loudness = (np.gradient(centres) / white.mean(axis=0)).astype(np.float32)
        level = [part / (part @ loudness).max() for part in speech[:: 1 + len(speech) // 300]]
        noises = [backgrounds.background(white, centres, level, rng) for _ in range(_BACKGROUNDS)]
        for _ in range(_BACKGROUNDS // 2 if room else 0):
            recording = pick(room, rng)
            noises.append(recording.take(rng.integers(len(recording)) + np.arange(backgrounds.FRAMES), 0, mode="wrap"))
        voices = [np.interp(centres * _stretch(bands, rng), centres, np.arange(bands)) for _ in range(_VOICES)]
        blur = np.exp(-0.5 * ((centres[:, None] - centres) / 110) ** 2).round(6) * np.gradient(centres)[:, None]
        channels = [np.exp(1.3 * _response(centres, rng)) for _ in range(_CHANNELS)]
        cuts = np.exp(rng.uniform(np.log([100, 3300]), np.log([400, 4100]), (16, 2)))
        telephones = 1 / (1 + (cuts[:, :1] / centres) ** 6) / (1 + (centres / cuts[:, 1:]) ** 60.0)
        noises = [noise / ((noise @ loudness).mean() + np.float32(1e-20)) for noise in noises]
        return Distorter(
            np.array(voices, np.float32),
            np.array(channels, np.float32),
            noises,
            loudness,
            telephones.astype(np.float32),
            (blur / blur.sum(axis=0)).astype(np.float32),
            drift,
        )

    def voice(self, powers: Singles, times: Floats, rng: np.random.Generator) -> Singles:
        """The frames at `times`, from another vocal tract and microphone."""
        out = np.zeros((len(times), powers.shape[1]), np.float32)
        _resample(powers, times, self.voices[rng.integers(_VOICES)], self.channels[rng.integers(_CHANNELS)], out)
        # People stress and colour each sound differently, so level and timbre drift within the word.
        knots = 2 + len(out) // _FRAMES_PER_DRIFT
        blend = np.maximum(0, 1 - abs(np.arange(len(out))[:, None] * ((knots - 1) / len(out)) - np.arange(knots)))
        drifts = np.log(self.channels[rng.integers(_CHANNELS, size=knots)]) / 2 + rng.normal(size=(knots, 1))
        out *= np.exp((self.drift * blend @ drifts).astype(np.float32))
        return out

    def room(self, powers: Singles, rng: np.random.Generator, word: slice) -> Singles:
        """Add echo and noise in place, with the speech in the frames `word` brought to unit power."""
        echo, share, decay, noisy, ratio, line = rng.random(6).tolist()
        levels = powers[word] @ self.loudness
        powers *= 1 / (levels[levels >= levels.max() / 100].mean() + np.float32(1e-20))
        if echo < _ECHOING:
            _reverberate(powers, 0.02 + 0.6 * share**2, 0.6 + 0.3 * decay, np.zeros(powers.shape[1], np.float32))
        if noisy > _CLEAN:
            noise = pick(self.backgrounds, rng)
            stretch = noise.take(rng.integers(len(noise)) + np.arange(len(powers)), 0, mode="wrap")
            powers += stretch * 10 ** (-(_LOWEST_DB + ratio**1.3 * (_HIGHEST_DB - _LOWEST_DB)) / 10)
        if line < _TELEPHONED:
            powers *= rng.choice(self.telephones)
        return powers


def _stretch(bands: int, rng: np.random.Generator) -> Array:
    """A factor on each band's frequency: a vocal tract of another length, and not quite the same shape."""
    return np.exp(rng.uniform(-_WARP, _WARP) + _WOBBLE * wander(bands, 5, rng))


def _response(centres: Array, rng: np.random.Generator) -> Array:
    """In nats of power."""
    bands = len(centres)
    bass_cut = np.log1p((rng.uniform(0, 1) ** 3 * 400 / centres) ** 4)
    return (
        rng.normal(0, 1.5) * np.linspace(-1, 1, bands)
        + 0.8 * wander(bands, 6, rng)
        + 0.4 * wander(bands, 16, rng)
        - bass_cut
    )
