"""Which of a folder's files are recordings."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from earmark.audio.decoder import holds_sound
from earmark.audio.files import has_audio_suffix
from earmark.saving import version_of
from earmark.speech.corpus.takes import NOISE, OTHER

_SYSTEM_NAMES = {"@eadir", "$recycle.bin", "system volume information", "lost+found", "__macosx"}
_SYSTEM_NAMES |= {".ds_store", "thumbs.db", "desktop.ini", "icon\r"}


def is_system_file(name: str) -> bool:
    """Whether the operating system put it there, as macOS does `._1.wav`."""
    return name.startswith("._") or name.lower() in _SYSTEM_NAMES


def is_hidden(name: str) -> bool:
    return name.startswith(".") or is_system_file(name)


def is_recording(path: Path) -> bool:
    return has_audio_suffix(path.name) or (path.is_file() and _holds_sound(path, version_of(path)))


@lru_cache(maxsize=4096)
def _holds_sound(path: Path, version: object) -> bool:
    """FFmpeg takes 40 ms to give up on a large file, and the studio lists its folder all the time."""
    return holds_sound(path)


@dataclass
class Listing:
    """What is directly in a folder, or anywhere under it. A folder whose name starts with "_" is `skipped`."""

    folders: list[Path] = field(default_factory=list)
    recordings: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)

    @staticmethod
    def of(folder: Path) -> Listing:
        with os.scandir(folder) as entries:
            found = sorted((entry.name, entry.is_dir()) for entry in entries if not is_hidden(entry.name))
        listing = Listing()
        for name, is_folder in found:
            path, is_set_aside = folder / name, name.startswith("_") and name.lower() not in (NOISE, OTHER)
            if is_folder:
                (listing.skipped if is_set_aside else listing.folders).append(path)
            else:
                (listing.recordings if is_recording(path) else listing.skipped).append(path)
        return listing

    @staticmethod
    def under(folder: Path) -> Listing:
        whole = Listing()
        for own in _walk(folder, set()):
            whole.recordings += own.recordings
            whole.skipped += own.skipped
        return whole


def _walk(folder: Path, seen: set[str]) -> Iterator[Listing]:
    """Symbolic links are followed, to each folder once."""
    if (real := os.path.realpath(folder)) not in seen:
        seen.add(real)
        yield (listing := Listing.of(folder))
        for inner in listing.folders:
            yield from _walk(inner, seen)
