"""Corpora that are folders."""

import logging
import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from earmark.audio.files import is_audio
from earmark.errors import EarmarkError
from earmark.speech.corpus.labels import labels_beside, read_labelled
from earmark.speech.corpus.takes import NOISE, OTHER, Take, word_key

_log = logging.getLogger("earmark")
_SPEAKER_AND_TAKE = re.compile(r"(.+?)(?:_nohash)?_\d+")


def read_folder(folder: Path) -> list[Take]:
    entries = sorted(folder.iterdir())
    extras = [entry for entry in entries if entry.is_dir() and entry.name.lower() in (NOISE, OTHER)]
    return _words(entries) + [Take(path, entry.name) for entry in extras for path in recordings_in(entry)]


def _words(entries: list[Path]) -> list[Take]:
    loose = [entry for entry in entries if is_audio(entry) and not entry.is_dir()]
    by_word = {entry: recordings_in(entry) for entry in entries if entry.is_dir() and not _is_stray(entry.name)}
    labelled = {path: labels for path in loose if (labels := labels_beside(path))}
    cuts = [take for path, labels in labelled.items() for take in read_labelled(path, labels)]
    loose = [path for path in loose if path not in labelled]
    if not any(by_word.values()):
        if cuts and loose:
            raise EarmarkError(
                "\n".join(f"{path}: has no labels, though the recordings beside it do." for path in loose)
            )
        return cuts or _flat(loose)
    if empty := [entry for entry, paths in by_word.items() if not paths]:
        raise EarmarkError(
            "\n".join(f"{entry}: this word has no recordings. Add some, or remove it." for entry in empty)
        )
    for path in loose:
        _log.warning("%s: is in no word's folder, so it is left out.", path)
    takes = [Take(path, entry.name, _speaker(path)) for entry, paths in by_word.items() for path in paths]
    # `lights_1.wav` and `20270102_1031.wav` fit the pattern too, but a real speaker says more than one word.
    words_said = Counter(speaker for speaker, _ in {(take.speaker, word_key(take.word)) for take in takes} if speaker)
    if len(by_word) > 1 and max(words_said.values(), default=0) < 2:
        return cuts + [replace(take, speaker=None) for take in takes]
    return cuts + takes


def recordings_in(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not _is_stray(name)]
        found += [path for name in names if is_audio(path := Path(parent, name))]
    return sorted(found)


def _is_stray(name: str) -> bool:
    return name.startswith((".", "_")) or name in ("@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


def _speaker(path: Path) -> str | None:
    match = _SPEAKER_AND_TAKE.fullmatch(path.stem)
    return match[1] if match else None


def _flat(paths: list[Path]) -> list[Take]:
    paths = [path for path in paths if not _is_stray(path.name)]
    if unnamed := [path for path in paths if "_" not in path.stem]:
        advice = "does not say its word. Name it WORD_anything, or put it in a folder named after the word."
        raise EarmarkError("\n".join(f"{path}: {advice}" for path in unnamed))
    return [Take(path, path.stem.partition("_")[0]) for path in paths]
