"""Corpora that are folders."""

import logging
import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from earmark.audio.files import is_audio
from earmark.errors import EarmarkError
from earmark.speech.corpus.labels import labels_beside, read_labelled
from earmark.speech.corpus.takes import NOISE, OTHER, Take, word_key
from earmark.text import from_system

_log = logging.getLogger("earmark")
_SPEAKER_AND_TAKE = re.compile(r"(.+?)(?:_nohash)?_\d+")
_SYSTEM_FOLDERS = "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"


@dataclass
class Survey:
    """What a folder holds. `problems` stop training, and `left_out` files do not. Each has a line that says why."""

    takes: list[Take] = field(default_factory=list)
    empty: list[Path] = field(default_factory=list)  # words' folders
    problems: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def read_folder(folder: Path) -> list[Take]:
    found = survey(folder)
    empty = [f"{path}: this word has no recordings. Add some, or remove it." for path in found.empty if found.takes]
    if found.problems or empty:
        raise EarmarkError("\n".join(found.problems + empty))
    for line in found.left_out:
        _log.warning("%s", line)
    return found.takes


def survey(folder: Path) -> Survey:
    found, (word_folders, loose) = Survey(), _entries(folder)
    by_word = {path: _recordings_in(path) for path in word_folders}
    found.empty = [path for path, recordings in by_word.items() if not recordings]
    labelled = {path: labels for path in loose if (labels := labels_beside(path))}
    found.takes = [take for path, labels in labelled.items() for take in read_labelled(path, labels)]
    loose = [path for path in loose if path not in labelled]
    if any(by_word.values()):
        found.takes += _in_word_folders(by_word)
        found.left_out = [f"{path}: is in no word's folder, so it is left out." for path in loose]
    elif labelled:
        found.problems = [f"{path}: has no labels, though the recordings beside it do." for path in loose]
    else:
        advice = "does not say its word. Name it WORD_anything, or put it in a folder named after the word."
        found.takes = [Take(path, from_system(path.stem).partition("_")[0]) for path in loose if "_" in path.stem]
        found.problems = [f"{path}: {advice}" for path in loose if "_" not in path.stem]
        found.empty = [] if loose else found.empty  # beside a flat corpus, they are not words
    extras = [path for path in sorted(folder.iterdir()) if path.name.lower() in (NOISE, OTHER) and path.is_dir()]
    found.takes += [Take(path, extra.name.lower()) for extra in extras for path in _recordings_in(extra)]
    return found


def is_flat(folder: Path) -> bool:
    """Whether the files' names, and not their folders', say the words."""
    word_folders, loose = _entries(folder)
    has_names = any("_" in path.stem for path in loose)
    return has_names and not any(map(_recordings_in, word_folders)) and not any(map(labels_beside, loose))


def _entries(folder: Path) -> tuple[list[Path], list[Path]]:
    """The folders that could be words', and the recordings beside them."""
    with os.scandir(folder) as listing:
        entries = sorted((entry.name, entry.is_dir()) for entry in listing)
    folders = [folder / name for name, is_folder in entries if is_folder and not is_stray(name)]
    files = [folder / name for name, is_folder in entries if not is_folder and is_audio(name)]
    return folders, [path for path in files if not is_stray(path.name) or labels_beside(path)]


def _in_word_folders(by_word: dict[Path, list[Path]]) -> list[Take]:
    takes = [
        Take(path, from_system(folder.name), _speaker(path)) for folder, paths in by_word.items() for path in paths
    ]
    # `lights_1.wav` and `20270102_1031.wav` fit the pattern too, but a real speaker says more than one word.
    words_said = Counter(speaker for speaker, _ in {(take.speaker, word_key(take.word)) for take in takes} if speaker)
    if len(by_word) > 1 and max(words_said.values(), default=0) < 2:
        return [replace(take, speaker=None) for take in takes]
    return takes


def _recordings_in(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not is_stray(name))
        found += map(Path(parent).joinpath, sorted(filter(is_audio, names)))
    return found


def is_stray(name: str) -> bool:
    return name.startswith((".", "_")) or name in _SYSTEM_FOLDERS


def _speaker(path: Path) -> str | None:
    match = _SPEAKER_AND_TAKE.fullmatch(path.stem)
    return match[1] if match else None
