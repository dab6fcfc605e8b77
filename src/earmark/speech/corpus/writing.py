"""Changing a corpus folder. No recording is ever replaced, and none is ever half there."""

import itertools
import re
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from earmark.audio.files import has_audio_suffix
from earmark.audio.sound import Sound
from earmark.audio.wav import as_wav
from earmark.errors import EarmarkError
from earmark.saving import write_through
from earmark.speech.corpus.folders import is_flat, is_only_numbered
from earmark.speech.corpus.listing import Listing, is_hidden
from earmark.speech.corpus.takes import CORRECTED, NOISE, OTHER, word_key
from earmark.text import from_system, to_system

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)
_LONGEST_NAME = 120  # bytes, so that a word and a speaker fit in one file's name


def checked_name(name: str) -> str:
    """A word or speaker as a name that every system can store, so that the corpus can be shared."""
    tidy = unicodedata.normalize("NFC", " ".join(from_system(name).split()))
    is_unfit = (
        not tidy or _FORBIDDEN.search(tidy) or is_hidden(tidy) or tidy[0] == "_" or len(tidy.encode()) > _LONGEST_NAME
    )
    if is_unfit and tidy not in (NOISE, OTHER):
        raise EarmarkError(
            f'{name!r} cannot name a file on every system. Leave out <>:"/\\|?*, a leading _ or dot, a final dot '
            "and device names such as CON, and keep it short."
        )
    return tidy


def add_take(corpus: Path, word: str, speaker: str, sound: Sound, is_correction: bool = False) -> Path:
    """Write WORD/SPEAKER_N.wav, with the first N that is free."""
    # Beside `stop_1.wav`, `stop_ann_1.wav` could be another word.
    is_bare = word not in (NOISE, OTHER) and corpus.is_dir() and is_only_numbered(corpus)
    stem = "1" if is_bare else f"{checked_name(speaker)}_1"
    return _write(corpus, word, f"{stem}{CORRECTED * is_correction}.wav", as_wav(sound))


def add_file(corpus: Path, word: str, name: str, content: bytes, sound: Sound) -> Path:
    """Write a file as it is, under as much of its `name` as every system can store. `sound` is what it holds."""
    if not has_audio_suffix(name):
        name, content = f"{name}.wav", as_wav(sound)
    stem, _, suffix = _FORBIDDEN.sub("_", re.split(r"[/\\]", name)[-1]).rpartition(".")
    short = stem.lstrip(". ").encode()[:_LONGEST_NAME].decode(errors="ignore")
    return _write(corpus, word, f"{short or 'take'}.{suffix}", content)


def _write(corpus: Path, word: str, name: str, content: bytes) -> Path:
    with _free_place(corpus, word, to_system(name)) as (path, draft):
        write_through(draft, content)
        return draft.replace(path)


def move_take(corpus: Path, source: Path, word: str, name: str) -> Path:
    """Make a file a take of `word`. It keeps its `name` unless that is taken."""
    with _free_place(corpus, word, name) as (path, _):
        return Path(shutil.move(source, path))


def put_back(corpus: Path, source: Path, origin: Path) -> Path:
    """Return a file to where it was in the corpus or, if that name is taken, beside it."""
    with _free_path(corpus, origin) as (path, _):
        return Path(shutil.move(source, path))


@contextmanager
def _free_place(corpus: Path, word: str, name: str) -> Iterator[tuple[Path, Path]]:
    """As `_free_path`, for a take of a word."""
    try:
        corpus.mkdir(parents=True, exist_ok=True)
        with _free_path(corpus, _place(corpus, word, name)) as paths:
            yield paths
    except OSError as error:
        raise EarmarkError(f"{corpus / word}: cannot be written ({error.strerror}).") from error


@contextmanager
def _free_path(corpus: Path, wanted: Path) -> Iterator[tuple[Path, Path]]:
    """A path that nothing has, and a hidden draft beside it, which keeps other writers off that path."""
    wanted.parent.mkdir(parents=True, exist_ok=True)
    stem, mark, rest = wanted.stem.partition(CORRECTED)
    unnumbered = re.sub(r"_\d+$", "", stem)
    numbered = (wanted.with_stem(f"{unnumbered}_{number}{mark}{rest}") for number in itertools.count(1))
    for path in itertools.chain([wanted], numbered):
        if not path.exists() and _claim(draft := path.with_name(f".{path.name}.part")):
            try:
                if not path.exists():  # another writer may have finished just before the claim
                    yield path, draft
                    return
            finally:
                draft.unlink(missing_ok=True)
                remove_if_empty(corpus, path.parent)


def remove_if_empty(corpus: Path, folder: Path) -> None:
    """A word's folder with nothing in it would stop training."""
    with suppress(OSError):
        while folder != corpus:
            folder.rmdir()
            folder = folder.parent


def _place(corpus: Path, word: str, name: str) -> Path:
    # One word's folder in a flat corpus would leave all its other recordings out.
    if word not in (NOISE, OTHER) and is_flat(corpus):
        if "_" in word:
            raise EarmarkError(f"{corpus}: its files are named WORD_anything, so a word cannot hold a _.")
        return corpus / f"{to_system(checked_name(word))}_{name}"
    return (next(iter(folders_of(corpus, word)), None) or corpus / to_system(checked_name(word))) / name


def folders_of(corpus: Path, word: str) -> list[Path]:
    """Those that are named after a word, in any case and spacing."""
    key = word_key(from_system(word))
    return [folder for folder in Listing.of(corpus).folders if word_key(from_system(folder.name)) == key]


def _claim(draft: Path) -> bool:
    try:
        draft.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True
