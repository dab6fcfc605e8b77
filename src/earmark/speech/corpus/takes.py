"""Labelled recordings."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.errors import EarmarkError

NOISE, OTHER = "_background_noise_", "_other_"  # in place of a word: the room, and speech to be ignored


@dataclass(frozen=True)
class Take:
    path: Path
    word: str
    speaker: str | None = None


def word_key(word: str) -> str:
    """Equal for spellings that differ only in letter case, spacing, Unicode form or a final full stop."""
    key = unicodedata.normalize("NFKC", _tidy(word)).lower()
    return key.rstrip(".。") or key


def _tidy(word: str) -> str:
    return unicodedata.normalize("NFC", " ".join(word.split()))


def unified(takes: Iterable[Take]) -> list[Take]:
    """Each recording once, with one spelling for each word and speaker, in an order that no file system affects."""
    takes, spellings = list(takes), dict[str, str]()
    counts = Counter(_tidy(take.word) for take in takes)
    for spelling in sorted(counts, key=lambda word: (counts[word], word)):  # the commonest comes last, and wins
        spellings[word_key(spelling)] = spelling
    spellings |= {NOISE: NOISE, OTHER: OTHER}
    by_path, problems = dict[Path, Take](), []
    for take in takes:
        take = replace(take, word=spellings[word_key(take.word)], speaker=take.speaker and word_key(take.speaker))
        if not take.word or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in take.word):
            problems.append(f"{take.path}: its word, {take.word!r}, is blank or is not readable text.")
        elif (first := by_path.setdefault(take.path, take)).word != take.word:
            problems.append(f"{take.path}: is listed both as '{first.word}' and as '{take.word}'.")
    if problems:
        raise EarmarkError("\n".join(problems))
    return sorted(by_path.values(), key=lambda take: (take.word, take.path.name, take.path))
