"""Telling when somebody speaks, by level alone. That is enough for making takes in a quiet room."""

from collections.abc import Callable, Iterable

import numpy as np

from earmark.arrays import Array
from earmark.audio.sound import Sound, as_floats

STRETCH = 0.02  # seconds over which a level is measured
_MARGIN, _SHORTEST = 0.25, 0.08  # seconds
_ABOVE_NOISE_DB, _QUIETEST_DB = 12, -60
_WAIT, _HUSH, _LONGEST = 6.0, 0.6, 8.0  # seconds: for speech to start, of pause that ends it, and of a take


def levels(samples: Array, rate: float) -> Array:
    """Decibels below full scale, in each stretch."""
    size = int(STRETCH * rate)
    return np.asarray(10 * np.log10(samples[: len(samples) // size * size].reshape(-1, size).var(axis=1) + 1e-10))


def _runs(loud: Array, gap: float) -> list[tuple[int, int]]:
    """Runs of loud stretches, joined across pauses shorter than `gap`. Clicks are left out."""
    places = np.flatnonzero(loud)
    runs = np.split(places, np.flatnonzero(np.diff(places) * STRETCH > gap) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run) * STRETCH >= _SHORTEST]


def split_at_pauses(sound: Sound, pause: float) -> list[Sound]:
    """Each utterance of a recording, with a little of the room around it."""
    heard = levels(sound.samples, sound.rate)
    if not len(heard):
        return []
    noise, peak = np.quantile(heard, [0.1, 0.98])
    runs = _runs(heard > max(noise + _ABOVE_NOISE_DB, peak - 35), pause)
    peaks = [heard[start:stop].max() for start, stop in runs]
    runs = [run for run, own in zip(runs, peaks, strict=True) if own > np.quantile(peaks, 0.7) - 18]  # not breaths
    size, margin = int(STRETCH * sound.rate), round(min(_MARGIN, pause * 0.8) / STRETCH)
    return [
        Sound(sound.samples[max(start - margin, 0) * size : (stop + margin) * size], sound.rate) for start, stop in runs
    ]


def next_utterance(blocks: Iterable[Array], rate: float, show_level: Callable[[float], object]) -> Sound | None:
    """Read blocks until somebody has spoken and stopped. None if nobody starts."""
    parts = []
    for block in blocks:
        parts.append(as_floats(block))
        if sum(map(len, parts)) < 2 * STRETCH * rate:
            continue
        parts = [np.concatenate(parts)]
        sound = Sound.of(parts[0], rate)
        heard = levels(sound.samples, rate)
        show_level(float(heard[-1]))
        runs = _runs(heard > max(np.quantile(heard, 0.15) + _ABOVE_NOISE_DB, heard.max() - 35, _QUIETEST_DB), _HUSH)
        if not runs and sound.seconds > _WAIT:
            break
        if runs and (sound.seconds - runs[0][1] * STRETCH > _HUSH or sound.seconds - runs[0][0] * STRETCH > _LONGEST):
            start, stop = runs[0][0] * STRETCH - _MARGIN, runs[0][1] * STRETCH + _MARGIN
            return Sound(sound.samples[max(int(start * rate), 0) : int(stop * rate)], rate)
    return None
