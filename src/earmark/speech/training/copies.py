"""Noticing copies of a take, even where they were trimmed otherwise, turned up or compressed."""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from earmark.arrays import Ints, Singles, spans
from earmark.audio.sound import Sound
from earmark.speech.acoustic.frame_model import unit

_STEP_HZ, _LOWEST_HZ, _HIGHEST_HZ, _SMOOTHING_HZ = 2, 200, 1800, 10
_SAME = 0.85  # the cosine between two copies' fingerprints is above this, and between two takes below
_COMPARED = 1000  # takes at once


def fingerprint(sound: Sound) -> Singles:
    """The fine ripple of the whole take's spectrum. A shift in time keeps it, and saying the word again does not."""
    samples, size = np.atleast_2d(sound.samples.T), round(sound.rate / _STEP_HZ)
    # Folding the samples gives the spectrum at the same frequencies, whatever their number.
    folded = np.pad(samples, ((0, 0), (0, -samples.shape[1] % size))).reshape(len(samples), -1, size).sum(axis=1)
    spectrum = abs(scipy.fft.rfft(folded)[:, _LOWEST_HZ // _STEP_HZ : _HIGHEST_HZ // _STEP_HZ]).sum(axis=0) ** 0.5
    return unit(spectrum - uniform_filter1d(spectrum, _SMOOTHING_HZ // _STEP_HZ))


def originals(fingerprints: Singles) -> Ints:
    """For each take, the first one that it is a copy of, which may be itself."""
    found = np.arange(len(fingerprints))
    for span in spans(len(found), _COMPARED):
        is_same = fingerprints[span] @ fingerprints[: span.stop].T > _SAME
        found[span] = np.where(is_same.any(axis=1), is_same.argmax(axis=1), found[span])
    return found
