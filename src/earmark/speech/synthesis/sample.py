"""Synthetic speech as a WAV file that says what it is, so that it never replaces a recording."""

import io
from collections.abc import Iterable
from pathlib import Path

import soundfile

from earmark.audio.sound import RATE, Sound

_MARK = "Synthetic speech, from earmark say"


class _Sample:
    name = "earlier file of `earmark say`"

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:
            return _MARK.encode() in file.read(200)


SAMPLE = _Sample()


def as_sample(sounds: Iterable[Sound]) -> bytes:
    with soundfile.SoundFile(content := io.BytesIO(), "w", RATE, 1, format="WAV") as file:
        file.comment = _MARK
        for sound in sounds:
            file.write(sound.at_rate().clip(-1, 1))
    return content.getvalue()
