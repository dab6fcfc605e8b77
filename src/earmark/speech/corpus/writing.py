"""Adding takes to a corpus folder."""

import io
import itertools
import os
import re
import unicodedata
from pathlib import Path

import soundfile

from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.speech.corpus.takes import NOISE, OTHER, word_key

_FORBIDDEN = re.compile(
    r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[._]|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE
)
_LONGEST_NAME = 200  # bytes


def checked_name(name: str) -> str:
    """A word or speaker as a name that every system can store, so that the corpus can be shared."""
    tidy = unicodedata.normalize("NFC", " ".join(name.split()))
    if tidy not in (NOISE, OTHER) and (not tidy or _FORBIDDEN.search(tidy) or len(tidy.encode()) > _LONGEST_NAME):
        raise EarmarkError(
            f'{name!r} cannot name a file on every system. Leave out <>:"/\\|?*, a leading _ or dot, a final dot '
            "and device names such as CON, and keep it short."
        )
    return tidy


def add_take(corpus: Path, word: str, speaker: str, sound: Sound) -> Path:
    """Write WORD/SPEAKER_N.wav with the first N that is free. No file is ever replaced."""
    word, speaker = checked_name(word), checked_name(speaker)
    soundfile.write(
        content := io.BytesIO(), sound.samples / max(abs(sound.samples).max(), 1), int(sound.rate), format="WAV"
    )
    try:
        corpus.mkdir(parents=True, exist_ok=True)
        same = (entry for entry in corpus.iterdir() if entry.is_dir() and word_key(entry.name) == word_key(word))
        (folder := next(same, corpus / word)).mkdir(exist_ok=True)
        return next(
            path for n in itertools.count(1) if _create(path := folder / f"{speaker}_{n}.wav", content.getvalue())
        )
    except OSError as error:
        raise EarmarkError(f"{corpus / word}: cannot be written ({error.strerror}).") from error


def _create(path: Path, content: bytes) -> bool:
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink()  # half a take would fail every later training
        raise
    return True
