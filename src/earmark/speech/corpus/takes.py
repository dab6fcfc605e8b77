"""Labelled recordings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from earmark.audio import files
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError

NOISE, OTHER = "_background_noise_", "_other_"  # in place of a word: the room, and speech to be ignored
CORRECTED = ".corrected"  # before the suffix of a take that a model once got wrong
_WITHIN_WORDS, _SPOKEN = "'’-‐.·", "#*%&@/_"  # punctuation that may be inside a word, and that is one itself


@dataclass(frozen=True)
class Take:
    """A word in a file, or in its `span` of seconds. If it `is_transcript`, `word` is several, with spaces between.

    `place` counts the words of a transcript once it has been cut up.
    """

    path: Path
    word: str
    speaker: str | None = None
    span: files.Span | None = None
    is_transcript: bool = False
    place: int | None = None

    def __str__(self) -> str:
        return f"{self.path} at {self.span[0]:.2f} s" if self.span else str(self.path)

    @property
    def is_correction(self) -> bool:
        return self.path.stem.endswith(CORRECTED)

    def read(self) -> Sound:
        return next(files.read_spans(self.path, [self.span])) if self.span else files.read(self.path)

    def spellings(self) -> list[str]:
        return _words_in(self.word) if self.is_transcript else [self.word]


def _words_in(transcript: str) -> list[str]:
    """Without the punctuation of any script."""
    kept = _WITHIN_WORDS + _SPOKEN
    plain = "".join(" " if unicodedata.category(each)[0] == "P" and each not in kept else each for each in transcript)
    return [word for piece in re.split(r"\s+|\.\.+|--+", plain) if (word := piece.strip(_WITHIN_WORDS))]


@lru_cache(maxsize=4096)
def word_key(word: str) -> str:
    """Equal for spellings that differ only in letter case, spacing, Unicode form or a final full stop."""
    key = unicodedata.normalize("NFKC", tidied(word)).lower()
    return key.rstrip(".。") or key


@lru_cache(maxsize=4096)
def is_readable(word: str) -> bool:
    return bool(word.strip()) and not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in word)


@lru_cache(maxsize=4096)
def tidied(word: str) -> str:
    return unicodedata.normalize("NFC", " ".join(word.split()))


def checked_word(text: str) -> str:
    """Tidied, if it can name a word of a model."""
    if not is_readable(word := tidied(text)) or word_key(word) in (NOISE, OTHER):
        raise EarmarkError(f"{text!r} cannot be a word: it is blank, is not readable text, or has another meaning.")
    return word


def unified(takes: Iterable[Take]) -> list[Take]:
    """Each recording once, with one spelling for each word and speaker, in an order that no file system affects."""
    takes, spellings = list(takes), dict[str, str]()
    counts = Counter(tidied(word) for take in takes for word in take.spellings())
    for spelling in sorted(counts, key=lambda word: (counts[word], word)):  # the commonest comes last, and wins
        spellings[word_key(spelling)] = spelling
    spellings |= {NOISE: NOISE, OTHER: OTHER}
    by_path, problems = dict[object, Take](), []
    for take in takes:
        take = replace(
            take,
            word=" ".join(spellings[word_key(word)] for word in take.spellings()),
            speaker=take.speaker and word_key(take.speaker),
        )
        if not is_readable(take.word):
            problems.append(f"{take}: its word, {take.word!r}, is blank or is not readable text.")
        elif (first := by_path.setdefault((take.path, take.span), take)).word != take.word:
            problems.append(f"{take}: is listed both as '{first.word}' and as '{take.word}'.")
    if problems:
        raise EarmarkError("\n".join(problems))
    return sorted(by_path.values(), key=lambda take: (take.word, take.path.name, take.path, take.span or ()))
