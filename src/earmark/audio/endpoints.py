"""Finding the spoken part of a clip from its mel powers."""

import math

import numpy as np

from earmark.arrays import Singles
from earmark.compiler import kernel

_DEPTH_DB = 30  # speech reaches this far below its peak in a quiet room
_LEAST_DEPTH_DB = 20
_ABOVE_NOISE = 0.3  # of the way from the noise to the peak
_CLEAR_DB = 6  # the threshold stays this far above real noise
_GAP_COST_DB = 8  # the most that one quiet frame counts against a stretch, so that a word survives its own pauses
_MARGIN = 3  # frames
_INAUDIBLE_DB = -55  # a stray last bit of 16-bit audio
_STEADY_DB = 5  # white noise varies by less than this, and a lone vowel trimmed tight by more
_SHOWS_BACKGROUND = 75  # frames
_BAND_GROUPS = 3


@kernel
def _smoothed_sums(powers: Singles, sums: Singles) -> None:
    """The power of each group of bands and, last, of all, averaged over three frames."""
    frames, bands = powers.shape
    for t in range(frames):
        before, after, whole = powers[max(t - 1, 0)], powers[min(t + 1, frames - 1)], 0.0
        for group in range(_BAND_GROUPS):
            part = 1e-20
            for band in range(group * bands // _BAND_GROUPS, (group + 1) * bands // _BAND_GROUPS):
                part += before[band] + powers[t, band] + after[band]
            sums[group, t] = part / 3
            whole += part / 3
        sums[_BAND_GROUPS, t] = whole


@kernel
def best_stretch(levels: Singles, threshold: float) -> tuple[int, int]:
    """The start and stop of the run that most exceeds the threshold in all."""
    best, best_start, best_stop, gain, start = 0.0, 0, 0, 0.0, 0
    for t in range(len(levels)):
        gain += max(levels[t] - threshold, -_GAP_COST_DB)
        if gain <= 0:
            gain, start = 0.0, t + 1
        elif gain > best:
            best, best_start, best_stop = gain, start, t + 1
    return best_start, best_stop


def spoken_part(powers: Singles) -> slice | None:
    """The stretch of frames that most exceeds a threshold between the noise and the peak, so a click loses to a word.

    It is None if the clip is inaudible, or is a steady hiss or hum in which nothing happens.
    """
    if not len(powers):
        return None
    _smoothed_sums(powers, sums := np.empty((_BAND_GROUPS + 1, len(powers)), np.float32))
    levels = 10 * np.log10(sums)
    *groups, (noise, peak) = np.sort(levels)[:, [len(powers) // 10, -1]].tolist()
    contrast = peak - noise if len(powers) >= _SHOWS_BACKGROUND else math.inf
    if not any(high > _INAUDIBLE_DB and high - low > _STEADY_DB for low, high in groups):
        return None
    depth = min(max((1 - _ABOVE_NOISE) * (peak - noise), _LEAST_DEPTH_DB), _DEPTH_DB)
    if contrast < depth + _CLEAR_DB:  # a noisy room, not a tight clip
        depth = max(peak - noise - _CLEAR_DB, (peak - noise) / 2)
    start, stop = best_stretch(levels[-1], peak - float(depth))
    return slice(max(start - _MARGIN, 0), min(stop + _MARGIN, len(powers)))
