"""Other voices, microphones and rooms, imitated on mel powers, where that costs almost nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Floats, Singles, pick
from earmark.audio.sound import RATE
from earmark.audio.spectrum import FRAME_SECONDS, Bank
from earmark.compiler import kernel
from earmark.speech.augment import backgrounds
from earmark.speech.augment.backgrounds import wander

_WARP, _WOBBLE = 0.2, 0.03  # of the logarithm of frequency: for the whole vocal tract, and from band to band
_SHARP = 0.6  # the share of voices that move whole bands, since interpolation blurs the harmonics
_ECHOING, _NOISY, _TELEPHONED = 0.35, 0.75, 0.25  # shares of the rooms
_ECHO_DB, _ECHO_SECONDS = (-15, 7), (0.15, 0.9)  # echo over direct sound, and the time in which it falls by 60 dB
_LOWEST_DB, _HIGHEST_DB = -2, 40  # speech over noise
_WHITE_SECONDS = 8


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
def _decay(powers: Singles, kept: Singles, tail: Singles) -> None:
    """The sound that is left from earlier frames, where each band keeps a share from one frame to the next."""
    for t in range(1, len(powers)):
        for band in range(powers.shape[1]):
            left = kept[band] * tail[t - 1, band] + (1 - kept[band]) * powers[t - 1, band]
            tail[t, band] = left if left > 1e-20 else 0  # subnormal numbers are slow


def _looped(frames: Singles, length: int, rng: np.random.Generator) -> Singles:
    return frames.take(rng.integers(max(len(frames) - length, 1)) + np.arange(length), axis=0, mode="wrap")


@dataclass(frozen=True, eq=False)
class Distorter:
    """Stocks of random voices (where each band is read from), channels (each band's gain) and backgrounds.

    `loudness` weighs the bands so that their sum follows the waveform's power. `flutter` is how the bands of a diffuse
    sound vary about their means, and `phases` how far two sounds reinforce or cancel each other in a band.
    """

    voices: Singles
    channels: Singles
    telephones: Singles
    backgrounds: Sequence[Singles]
    loudness: Singles
    flutter: Singles
    phases: Singles

    @staticmethod
    def make(
        bank: Bank, speech: Sequence[Singles], room: Sequence[Singles], stock: int, rng: np.random.Generator
    ) -> Distorter:
        """Draw `stock` of each thing.

        `speech` feeds the babble. `room` is recorded noise, which then makes up a third of the backgrounds.
        """
        centres = bank.centres_hz
        waves = rng.standard_normal((2, _WHITE_SECONDS * RATE), np.float32)
        white, other, both = map(bank.powers, (*waves, waves.sum(axis=0)))
        # A band's response to white noise, over its width, undoes whatever tilt the front end has.
        loudness = (np.gradient(centres) / white.mean(axis=0)).astype(np.float32)
        talkers = [part / (part @ loudness).max() for part in speech]
        noises = [backgrounds.background(white, centres, talkers, rng) for _ in range(stock)]
        noises += [_looped(pick(room, rng), backgrounds.FRAMES, rng) for _ in range(stock // 2 if room else 0)]
        voices = [_voice(centres, rng) for _ in range(stock)]
        return Distorter(
            np.array(voices, np.float32),
            np.array([np.exp(_response(centres, rng)) for _ in range(stock)], np.float32),
            np.array([_passband(centres, rng) for _ in range(stock)], np.float32),
            [np.asarray(noise / ((noise @ loudness).mean() + 1e-20), np.float32) for noise in noises],
            loudness,
            white / white.mean(axis=0),
            np.asarray((both - white - other) / np.sqrt(white * other), np.float32),
        )

    def levelled(self, powers: Singles) -> Singles:
        """With the frames that are within 20 dB of the loudest brought to unit power."""
        levels = powers @ self.loudness
        return np.asarray(powers / (levels[levels >= levels.max() / 100].mean() + np.float32(1e-20)))

    def voice(self, powers: Singles, times: Floats, rng: np.random.Generator) -> Singles:
        """The frames at `times`, from another vocal tract and microphone."""
        out = np.zeros((len(times), powers.shape[1]), np.float32)
        _resample(powers, times, pick(self.voices, rng), pick(self.channels, rng), out)
        return out

    def mixed(self, powers: Singles, other: Singles, rng: np.random.Generator) -> Singles:
        """As if the two waveforms had been added."""
        interference = np.sqrt(powers) * np.sqrt(other) * _looped(self.phases, len(powers), rng)
        return np.asarray(np.maximum(powers + other + interference, 0))

    def echoed(self, powers: Singles, rng: np.random.Generator) -> Singles:
        """From across a room. High frequencies die away sooner."""
        seconds = rng.uniform(*_ECHO_SECONDS) * np.linspace(1, rng.uniform(0.5, 1), powers.shape[1])
        _decay(powers, (10 ** (-6 * FRAME_SECONDS / seconds)).astype(np.float32), tail := np.zeros_like(powers))
        share = 10 ** (rng.uniform(*_ECHO_DB) / 10)
        tail *= _looped(self.flutter, len(tail), rng) * np.sqrt(rng.choice(self.flutter)) * share
        return self.mixed(powers, tail, rng) / np.float32(1 + share)

    def noisy(self, powers: Singles, ratio_db: float, rng: np.random.Generator) -> Singles:
        """`powers` must be levelled."""
        noise = _looped(pick(self.backgrounds, rng), len(powers), rng)
        return self.mixed(powers, noise * np.float32(10 ** (-ratio_db / 10)), rng)

    def talked_over(self, powers: Singles, talk: Singles, ratio_db: float, rng: np.random.Generator) -> Singles:
        """`powers` must be levelled."""
        quieter = _looped(self.levelled(talk), len(powers), rng) * np.float32(10 ** (-ratio_db / 10))
        return self.mixed(powers, quieter, rng)

    def room(self, powers: Singles, rng: np.random.Generator) -> Singles:
        """Levelled speech, through some of echo, noise and a narrow line."""
        if rng.random() < _ECHOING:
            powers = self.echoed(powers, rng)
        if rng.random() < _NOISY:
            powers = self.noisy(powers, _LOWEST_DB + rng.random() ** 1.6 * (_HIGHEST_DB - _LOWEST_DB), rng)
        return powers * rng.choice(self.telephones) if rng.random() < _TELEPHONED else powers


def _voice(centres: Array, rng: np.random.Generator) -> Array:
    """Where each band is read from, for a vocal tract of another length and not quite the same shape."""
    stretch = np.exp(rng.uniform(-_WARP, _WARP) + _WOBBLE * wander(len(centres), 5, rng))
    places = np.interp(centres * stretch, centres, np.arange(len(centres)))
    return np.asarray(places.round() if rng.random() < _SHARP else places)


def _response(centres: Array, rng: np.random.Generator) -> Array:
    """A microphone's, in nats of power."""
    bands = len(centres)
    bass_cut = np.log1p((rng.uniform(0, 1) ** 3 * 400 / centres) ** 4)
    ripple = (wander(bands, 6, rng) + 0.6 * wander(bands, 16, rng)) * rng.uniform(0.3, 1.8)
    return np.asarray(rng.normal(0, 1.5) * np.linspace(-1, 1, bands) + ripple - bass_cut)


def _passband(centres: Array, rng: np.random.Generator) -> Array:
    """Mostly a telephone's, and sometimes a thrifty codec's."""
    lowest, highest = np.exp(rng.uniform(2, 6)), rng.uniform(3300, 4000 if rng.random() < 0.75 else 7000)
    return np.asarray(1 / (1 + (lowest / centres) ** 6) / (1 + np.minimum(centres / highest, 1.15) ** 150))
