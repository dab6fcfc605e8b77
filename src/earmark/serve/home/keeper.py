"""Keeping the sound of hits and near misses, so that a mistake can be taught away."""

import logging
import re
from collections import deque
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array
from earmark.audio.sound import Sound
from earmark.audio.wav import as_wav
from earmark.errors import EarmarkError
from earmark.speech.decoding.events import Event
from earmark.text import from_system, to_system

_log = logging.getLogger("earmark")
USUAL_BYTES = 100_000_000
_MARGIN, _REMEMBERED = 0.3, 40  # seconds
_OWN_NAME = re.compile(r"(\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d\.\d{6})_(hit|miss)_(\d{3})_(.*)\.wav")
_TIME = "%Y-%m-%d_%H-%M-%S.%f"


def label_of(word: str) -> str:
    """The word as a file's name has it."""
    return re.sub(r'[<>:"/\\|?*\s]', "-", word)[:40]


class Kept(NamedTuple):
    """What the name of a kept recording says."""

    path: Path
    time: datetime
    is_hit: bool
    strength: float
    label: str


def kept_in(folder: Path) -> list[Kept]:
    """Oldest first. Files with other names are not among them."""
    named = ((path, _OWN_NAME.fullmatch(from_system(path.name))) for path in sorted(folder.iterdir()))
    return [
        Kept(path, datetime.strptime(name[1], _TIME), name[2] == "hit", int(name[3]) / 100, name[4])
        for path, name in named
        if name
    ]


class Keeper:
    """When its recordings pass `most_bytes`, the oldest are deleted. It touches no file that it did not name."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._sizes = {each.path: each.path.stat().st_size for each in kept_in(folder)}
        except OSError as error:
            raise EarmarkError(f"{folder}: cannot be a folder for recordings ({error.strerror}).") from error
        self._folder, self._most_bytes, self._latest = folder, most_bytes, deque[tuple[float, Array]]()
        self._rate, self._covered = 0.0, -np.inf

    def hear(self, block: Array, rate: float, start: float) -> None:
        """Remember a block that begins `start` seconds into the stream."""
        if rate != self._rate or (self._latest and block.shape[1:] != self._latest[-1][1].shape[1:]):
            self._latest.clear()
        self._rate = rate
        self._latest.append((start, block))
        while self._latest[0][0] < start - _REMEMBERED:
            self._latest.popleft()

    def keep(self, event: Event) -> None:
        if event.kind == "timeout" or (event.kind == "near miss" and event.start < self._covered):
            return
        first, stop = (
            max(round((time - self._latest[0][0]) * self._rate), 0)
            for time in (event.start - _MARGIN, event.end + _MARGIN)
        )
        samples, self._covered = np.concatenate([block for _, block in self._latest])[first:stop], event.end
        outcome, label = "miss" if event.kind == "near miss" else "hit", to_system(label_of(event.word))
        path = self._folder / f"{datetime.now():{_TIME}}_{outcome}_{round(100 * event.strength):03}_{label}.wav"
        try:
            with path.open("xb") as file:
                self._sizes[path] = file.write(as_wav(Sound.of(samples, self._rate)))
            self._make_room()
        except (OSError, ValueError) as error:
            _log.warning("%s: cannot be written (%s).", path, error)

    def _make_room(self) -> None:
        if sum(self._sizes.values()) > self._most_bytes:  # unless some have been reviewed, and so have left
            self._sizes = {path: size for path, size in self._sizes.items() if path.exists()}
        while len(self._sizes) > 1 and sum(self._sizes.values()) > self._most_bytes:
            del self._sizes[oldest := next(iter(self._sizes))]
            oldest.unlink(missing_ok=True)
