"""Mel band powers, 25 ms of sound every 10 ms, by Kaldi's conventions."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import as_strided

from earmark.arrays import Floats, Singles
from earmark.audio.sound import RATE

FRAME, HOP = 400, 160  # samples
FRAME_SECONDS = HOP / RATE
LOWEST_HZ = 60.0
_FFT = 512
_EMPHASIS = 0.97
_WINDOW = np.hanning(FRAME).astype(np.float32)
_BLOCK = 256  # frames whose spectra stay in cache together


def mel(hertz: Floats | float) -> Floats:
    return np.asarray(1127 * np.log1p(np.divide(hertz, 700)))


def band_edges(bands: int, highest_hz: float) -> Floats:
    """In mels: band `b` rises from edge `b`, peaks at edge `b + 1` and falls to edge `b + 2`."""
    return np.linspace(mel(LOWEST_HZ), mel(highest_hz), bands + 2)


@cache
def _filters(bands: int, highest_hz: float) -> Singles:
    edges, bins = band_edges(bands, highest_hz), mel(np.fft.rfftfreq(_FFT, 1 / RATE))
    triangles = np.maximum(0, 1 - abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0]))
    # Each row twice, so that one product also adds the squares of the real and imaginary parts.
    return np.repeat(triangles[bins < edges[-1]], 2, axis=0).astype(np.float32)


def frame_count(samples: int) -> int:
    return max(0, (samples - FRAME) // HOP + 1)


def mel_powers(samples: Singles, bands: int, highest_hz: float) -> Singles:
    """(frames, bands), from samples at `RATE`. Each frame depends on its own samples alone."""
    filters, count = _filters(bands, highest_hz), frame_count(len(samples))
    powers = np.empty((count, bands), np.float32)
    for first in range(0, count, _BLOCK):
        own = samples[first * HOP : (min(first + _BLOCK, count) - 1) * HOP + FRAME]
        emphasised = own.copy()  # a frame's first sample is zeroed by the window, so its neighbour does not matter
        emphasised[1:] -= _EMPHASIS * own[:-1]
        shape, strides = (frame_count(len(own)), FRAME), (HOP * own.itemsize, own.itemsize)
        offsets = (1 - _EMPHASIS) / FRAME * np.einsum("ij->i", as_strided(own, shape, strides))
        frames = np.zeros((shape[0], _FFT), np.float32)
        np.multiply(as_strided(emphasised, shape, strides) - offsets[:, None], _WINDOW, out=frames[:, :FRAME])
        parts = scipy.fft.rfft(frames).view(np.float32)[:, : len(filters)]
        np.matmul(parts * parts, filters, out=powers[first : first + _BLOCK])
    return powers
