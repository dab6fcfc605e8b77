"""Finding the recordings of a corpus, and what is said in each."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from earmark.audio.files import is_audio
from earmark.errors import EarmarkError
from earmark.speech.corpus.folders import read_folder
from earmark.speech.corpus.labels import labels_beside, read_labelled
from earmark.speech.corpus.manifest import read_manifest
from earmark.speech.corpus.takes import NOISE, OTHER, Take, unified, word_key

__all__ = ["NOISE", "OTHER", "Corpus", "Take", "read_corpus", "word_key"]

Corpus: TypeAlias = str | PathLike[str] | Iterable[Take]


def read_corpus(corpus: Corpus) -> list[Take]:
    """The takes of a folder of word folders, a folder of `word_anything.wav`, a CSV file, or a list of takes."""
    if isinstance(corpus, str | PathLike):
        takes, name = _read_path(Path(corpus)), str(corpus)
    else:
        takes, name = [replace(take, path=Path(take.path)) for take in corpus], "The corpus"
    if not takes:
        raise EarmarkError(f"{name}: holds no recordings. Put each word's takes in a folder named after the word.")
    return unified(takes)


def _read_path(path: Path) -> list[Take]:
    try:
        if path.is_dir():
            return read_folder(path)
        if is_audio(path.name) and (labels := labels_beside(path)):
            return read_labelled(path, labels)
    except OSError as error:
        raise EarmarkError(f"{error.filename}: cannot be read ({error.strerror}).") from error
    if is_audio(path.name):
        raise EarmarkError(
            f"{path}: is one recording, with no labels. A corpus is a folder of them, or a CSV file that lists them."
        )
    return read_manifest(path)
