"""Mel band powers by Whisper's conventions, which both encoders take."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import as_strided

from earmark.arrays import Array, Floats, Singles
from earmark.audio.sound import RATE
from earmark.audio.spectrum import FRAME, HOP, Bank, frame_count
from earmark.traceable import primitive

BANDS = 80
_WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)


def _edges_hz() -> Floats:
    """Slaney's mel scale: linear up to 1 kHz, which is 15 mels, and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, BANDS + 2)
    return np.asarray(np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step)))


@cache
def _filters() -> Singles:
    edges, bins = _edges_hz(), np.fft.rfftfreq(FRAME, 1 / RATE)
    triangles = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.asarray(np.transpose(triangles) * 2 / (edges[2:] - edges[:-2]), np.float32)


@primitive
def overlapping_frames(samples: Array) -> Array:
    return as_strided(samples, (frame_count(len(samples)), FRAME), (HOP * samples.strides[0], samples.strides[0]))


@primitive
def power_spectra(frames: Array) -> Singles:
    """It may overwrite the `frames`."""
    spectra = scipy.fft.rfft(frames, overwrite_x=True)
    return np.asarray(spectra.real**2 + spectra.imag**2)


def _powers(samples: Singles) -> Singles:
    if not frame_count(len(samples)):
        return np.empty((0, BANDS), np.float32)
    frames = overlapping_frames(samples)
    return power_spectra((frames - frames.sum(axis=1, keepdims=True) / FRAME) * _WINDOW) @ _filters()


WHISPER_BANK = Bank(_edges_hz()[1:-1], _powers)
