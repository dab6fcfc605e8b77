"""Keeping the sound of hits and near misses, so that a mistake can be taught away."""

import logging
import re
from collections import deque
from datetime import datetime
from pathlib import Path

import numpy as np

from earmark.arrays import Array
from earmark.audio.sound import Sound
from earmark.audio.wav import as_wav
from earmark.errors import EarmarkError
from earmark.speech.decoding.events import Event

_log = logging.getLogger("earmark")
USUAL_BYTES = 100_000_000
_MARGIN, _REMEMBERED = 0.3, 40  # seconds
_OWN_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d\.\d{6}_(hit|miss)_\d{3}_.*\.wav")


class Keeper:
    """When its recordings pass `most_bytes`, the oldest are deleted. It touches no file that it did not name."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._kept = deque(sorted(path for path in folder.iterdir() if _OWN_NAME.fullmatch(path.name)))
            self._sizes = {path: path.stat().st_size for path in self._kept}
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
        word, outcome = re.sub(r'[<>:"/\\|?*\s]', "-", event.word)[:40], "miss" if event.kind == "near miss" else "hit"
        path = (
            self._folder
            / f"{datetime.now():%Y-%m-%d_%H-%M-%S.%f}_{outcome}_{round(100 * event.strength):03}_{word}.wav"
        )
        try:
            with path.open("xb") as file:
                self._sizes[path] = file.write(as_wav(Sound.of(samples, self._rate)))
            self._kept.append(path)
            while len(self._kept) > 1 and sum(self._sizes.values()) > self._most_bytes:
                del self._sizes[oldest := self._kept.popleft()]
                oldest.unlink(missing_ok=True)
        except (OSError, ValueError) as error:
            _log.warning("%s: cannot be written (%s).", path, error)
