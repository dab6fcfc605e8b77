"""Finding the spoken part of a clip from its mel powers."""

import numpy as np

from earmark.arrays import Array, Singles

_DEPTH_DB = 30  # speech reaches this far below its peak in a quiet room
_LEAST_DEPTH_DB = 20
_ABOVE_NOISE = 0.3  # of the way from the noise to the peak
_GAP_COST_DB = 8  # the most that one quiet frame counts against a stretch, so that a word survives its own pauses
_MARGIN = 3  # frames
_INAUDIBLE_DB = -55  # a stray last bit of 16-bit audio
_STEADY_DB = 5  # white noise varies by less than this, and a lone vowel trimmed tight by more
_BAND_GROUPS = 3


def _decibels(powers: Array) -> Array:
    """Smoothed over three frames."""
    padded = np.concatenate([powers[:1], powers, powers[-1:]])
    levels: Array = 10 * np.log10((padded[:-2] + padded[1:-1] + padded[2:]) / 3 + 1e-20)
    return levels


def _tenth_lowest(levels: Array) -> Array:
    return np.partition(levels, len(levels) // 10, axis=0)[len(levels) // 10]  # type: ignore[no-any-return]


def is_silent(powers: Singles) -> bool:
    """Whether a clip is inaudible, or is a steady hiss or hum in which nothing happens."""
    if not len(powers):
        return True
    levels = _decibels(np.add.reduceat(powers, np.arange(_BAND_GROUPS) * powers.shape[1] // _BAND_GROUPS, axis=1))
    peaks = levels.max(axis=0)
    return not ((peaks > _INAUDIBLE_DB) & (peaks - _tenth_lowest(levels) > _STEADY_DB)).any()


def spoken_part(powers: Singles) -> slice:
    """The stretch of frames that most exceeds a threshold between the noise and the peak. A click loses to a word."""
    levels = _decibels(powers.sum(axis=1))
    peak = levels.max()
    noise = max(_tenth_lowest(levels), peak - 70)
    threshold = np.clip(noise + _ABOVE_NOISE * (peak - noise), peak - _DEPTH_DB, peak - _LEAST_DEPTH_DB)
    gains = np.concatenate([[0], np.maximum(levels - threshold, -_GAP_COST_DB).cumsum()])
    stop = int((gains - np.minimum.accumulate(gains)).argmax())
    return slice(max(int(gains[: stop + 1].argmin()) - _MARGIN, 0), min(stop + _MARGIN, len(powers)))
