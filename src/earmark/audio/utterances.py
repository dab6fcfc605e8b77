"""Telling when somebody speaks, by level alone. That is enough for making takes in a quiet room."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Array
from earmark.audio.sound import Sound, as_floats, powers_over

STRETCH = 0.02  # seconds over which a level is measured
_MARGIN, _SHORTEST = 0.25, 0.08  # seconds
_ABOVE_NOISE_DB, _QUIETEST_DB, _NOTHING_DB = 12, -60, -99
_DEPTH_DB = 35  # a word reaches this far below its peak
_STEADY_DB = 12  # a vowel varies by less than this within the shortest time, and a click dies away faster
_WAIT, _LONGEST = 6.0, 8.0  # seconds: for speech to start, and of a take
_HUSH = 1.0  # seconds of pause that end a take. A phrase may hold a shorter one
_MEMORY = 2.0  # seconds of quiet that are kept, to judge the room by


def levels(samples: Array, rate: float) -> Array:
    """Decibels below full scale, in each stretch."""
    return np.asarray(10 * np.log10(powers_over(samples, int(STRETCH * rate)) + 1e-10))


def _runs(loud: Array, gap: float) -> list[tuple[int, int]]:
    """Runs of loud stretches, joined across pauses shorter than `gap`. Clicks are left out."""
    places = np.flatnonzero(loud)
    runs = np.split(places, np.flatnonzero(np.diff(places) * STRETCH > gap) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run) * STRETCH >= _SHORTEST]


def _speech(heard: Array) -> Array:
    """Which stretches stand out from the room, from the first sound that holds its level, as a click does not."""
    width = round(_SHORTEST / STRETCH)
    # A microphone that is still waking up gives zeros, which say nothing about the room.
    noise = np.quantile(heard[(heard > _NOTHING_DB).argmax() :], 0.15)
    windows = sliding_window_view(np.pad(heard, (0, width - 1), constant_values=_NOTHING_DB), width)
    held = np.where(np.ptp(windows, axis=1) < _STEADY_DB, windows.min(axis=1), _NOTHING_DB)
    least = max(noise + _ABOVE_NOISE_DB, held.max() - _DEPTH_DB, _QUIETEST_DB)
    sounds = np.cumsum(heard <= least)  # one number for each unbroken sound
    return np.asarray((heard > least) & (sounds >= sounds.min(where=held > least, initial=len(heard))))


def split_at_pauses(sound: Sound, pause: float) -> list[Sound]:
    """Each utterance of a recording, with a little of the room around it."""
    heard = levels(sound.samples, sound.rate)
    if not len(heard):
        return []
    noise, peak = np.quantile(heard, [0.1, 0.98])
    runs = _runs(heard > max(noise + _ABOVE_NOISE_DB, peak - _DEPTH_DB), pause)
    peaks = [heard[start:stop].max() for start, stop in runs]
    runs = [run for run, own in zip(runs, peaks, strict=True) if own > np.quantile(peaks, 0.7) - 18]  # not breaths
    size, margin = int(STRETCH * sound.rate), round(min(_MARGIN, pause * 0.8) / STRETCH)
    return [
        Sound(sound.samples[max(start - margin, 0) * size : (stop + margin) * size], sound.rate) for start, stop in runs
    ]


@dataclass(frozen=True)
class Utterance:
    start: float  # seconds into the stream
    sound: Sound

    @property
    def end(self) -> float:
        return self.start + self.sound.seconds


class UtteranceFinder:
    """`push` blocks of a stream, and get each utterance once the speaker has stopped for `hush` seconds."""

    def __init__(self, rate: float, hush: float = _HUSH) -> None:
        self.level, self.quiet_seconds = float(_QUIETEST_DB), 0.0
        self._rate, self._size, self._hush = rate, int(STRETCH * rate), hush
        self._blocks, self._dropped = list[Array](), 0

    def push(self, block: Array, last: bool = False) -> Utterance | None:
        self._blocks += [as_floats(block)] if len(block) else []
        if sum(map(len, self._blocks)) < 2 * self._size:
            return None
        self._blocks = [np.concatenate(self._blocks)]
        sound = Sound.of(self._blocks[0], self._rate)
        heard = levels(sound.samples, self._rate)
        runs = _runs(_speech(heard), self._hush)
        self.level, self.quiet_seconds = float(heard[-1]), 0 if runs else self.quiet_seconds + len(block) / self._rate
        if not runs:
            self._drop(max(len(heard) - round(_MEMORY / STRETCH), 0) * self._size)
            return None
        (start, stop), margin = runs[0], round(_MARGIN / STRETCH)
        if not last and (len(heard) - stop) * STRETCH <= self._hush and (len(heard) - start) * STRETCH <= _LONGEST:
            return None
        start, stop = max(start - margin, 0) * self._size, min(stop + margin, len(heard)) * self._size
        found = Utterance((self._dropped + start) / self._rate, Sound(sound.samples[start:stop], self._rate))
        self._drop(stop)
        return found

    @property
    def has_waited_long(self) -> bool:
        return self.quiet_seconds > _WAIT

    def _drop(self, samples: int) -> None:
        self._blocks, self._dropped = [self._blocks[0][samples:]], self._dropped + samples


def next_utterance(blocks: Iterable[Array], rate: float, show_level: Callable[[float], object]) -> Sound | None:
    """Read blocks until somebody has spoken and stopped. None if nobody starts."""
    finder = UtteranceFinder(rate)
    for block in blocks:
        if (found := finder.push(block)) or finder.has_waited_long:
            return found.sound if found else None
        show_level(finder.level)
    return None
