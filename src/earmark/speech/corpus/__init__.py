"""Finding the recordings of a corpus, and what is said in each."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.speech.corpus.folders import Survey, survey
from earmark.speech.corpus.labels import labels_beside, read_labelled
from earmark.speech.corpus.listing import is_recording
from earmark.speech.corpus.manifest import read_manifest
from earmark.speech.corpus.patterns import is_pattern, survey_pattern
from earmark.speech.corpus.takes import NOISE, OTHER, Take, unified, word_key
from earmark.text import from_system, some_of

__all__ = ["NOISE", "OTHER", "Corpus", "Take", "read_corpus", "word_key"]

type Corpus = str | PathLike[str] | Iterable[Take]
_log = logging.getLogger("earmark")
_MOST_NAMED = 20  # skipped files


def read_corpus(corpus: Corpus) -> list[Take]:
    """The takes of a folder, a pattern such as `words/{speaker}/{word}`, a CSV file, a labelled recording or a list."""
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
            return _accepted(survey(path))
        if is_pattern(path):
            return _accepted(survey_pattern(path))
        if not is_recording(path):
            return read_manifest(path)
        if labels := labels_beside(path):
            return read_labelled(path, labels)
    except OSError as error:
        raise EarmarkError(f"{error.filename}: cannot be read ({error.strerror}).") from error
    raise EarmarkError(
        f"{path}: is one recording, with no labels. A corpus is a folder of them, or a CSV file that lists them."
    )


def _accepted(found: Survey) -> list[Take]:
    if skipped := [from_system(str(path)) for path in found.skipped if path.suffix != ".earmark"]:
        _log.warning("Skipped, as they are not takes of a word: %s.", some_of(skipped, _MOST_NAMED))
    empty = [f"{path}: this word has no recordings. Add some, or remove it." for path in found.empty if found.takes]
    if obstacles := found.doubts + found.problems + empty:
        raise EarmarkError("\n".join(obstacles))
    for line in found.warnings:
        _log.warning("%s", line)
    return found.takes
