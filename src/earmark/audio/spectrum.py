"""Mel band powers, 25 ms of sound every 10 ms, by Kaldi's conventions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import scipy.fft

from earmark.arrays import Array, Floats, Singles
from earmark.audio.sound import RATE
from earmark.compiler import kernel

FRAME, HOP = 400, 160  # samples
FRAME_SECONDS = HOP / RATE
LOWEST_HZ = 60.0
_FFT = 512
_EMPHASIS = 0.97
_WINDOW = np.hanning(FRAME).astype(np.float32)
_BLOCK = 256  # frames whose spectra stay in cache together


def mel(hertz: Array | float) -> Floats:
    return np.asarray(1127 * np.log1p(np.divide(hertz, 700)))


def band_edges(bands: int, highest_hz: float) -> Floats:
    """In mels: band `b` rises from edge `b`, peaks at edge `b + 1` and falls to edge `b + 2`."""
    return np.linspace(mel(LOWEST_HZ), mel(highest_hz), bands + 2)


@cache
def _filters(bands: int, highest_hz: float) -> Singles:
    edges, bins = band_edges(bands, highest_hz), mel(np.fft.rfftfreq(_FFT, 1 / RATE))
    triangles = np.maximum(0, 1 - abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0]))
    return np.asarray(triangles[bins < edges[-1]], np.float32)


def frame_count(samples: int) -> int:
    return max(0, (samples - FRAME) // HOP + 1)


@kernel
def _window_frames(samples: Singles, window: Singles, frames: Singles) -> None:
    """Remove each frame's offset, emphasise its high frequencies, taper it and pad it."""
    for t in range(len(frames)):
        own, frame = samples[t * HOP : t * HOP + FRAME], frames[t]
        half = FRAME // 2
        for i in range(half):
            frame[i] = own[i] + own[half + i]
        while half % 2 == 0:  # adding halves vectorises, where one running sum may not
            half //= 2
            for i in range(half):
                frame[i] += frame[half + i]
        offset = np.float32(0)
        for i in range(half):
            offset += frame[i]
        offset *= np.float32((1 - _EMPHASIS) / FRAME)
        for i in range(FRAME - 1):
            frame[i + 1] = (own[i + 1] - np.float32(_EMPHASIS) * own[i] - offset) * window[i + 1]
        frame[0] = 0
        for i in range(FRAME, _FFT):
            frame[i] = 0


@kernel
def _square(parts: Singles, out: Singles) -> None:
    """Squared magnitudes, from real and imaginary parts in turn."""
    for t in range(len(parts)):
        spectrum, row = parts[t], out[t]
        for i in range(len(spectrum) // 2):
            row[i] = spectrum[2 * i] * spectrum[2 * i] + spectrum[2 * i + 1] * spectrum[2 * i + 1]


def mel_powers(samples: Singles, bands: int, highest_hz: float) -> Singles:
    """(frames, bands), from samples at `RATE`. Each frame depends on its own samples alone."""
    filters, count = _filters(bands, highest_hz), frame_count(len(samples))
    powers = np.empty((count, bands), np.float32)
    for first in range(0, count, _BLOCK):
        frames = np.empty((min(_BLOCK, count - first), _FFT), np.float32)
        _window_frames(samples[first * HOP :], _WINDOW, frames)
        _square(scipy.fft.rfft(frames).view(np.float32), frames)
        np.matmul(frames[:, : len(filters)], filters, out=powers[first : first + _BLOCK])
    return powers


@dataclass(frozen=True, eq=False)
class Bank:
    """A front end's bands: where they lie, and how one channel of samples at `RATE` becomes their powers."""

    centres_hz: Floats
    channel_powers: Callable[[Singles], Singles]

    def powers(self, samples: Singles) -> Singles:
        """The mean of the channels' powers. A mean of their samples would be cancelled by one wired in reverse."""
        first, *rest = (self.channel_powers(channel.ravel()) for channel in np.atleast_2d(samples.T))
        return np.asarray(sum(rest, first) / np.float32(1 + len(rest))) if rest else first

    @staticmethod
    def of(bands: int, highest_hz: float) -> Bank:
        centres = 700 * np.expm1(band_edges(bands, highest_hz)[1:-1] / 1127)
        return Bank(centres, partial(mel_powers, bands=bands, highest_hz=highest_hz))
