"""What a corpus folder holds at one moment."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.speech.corpus import NOISE, OTHER, Take, word_key
from earmark.speech.corpus.folders import survey
from earmark.speech.corpus.takes import is_readable, tidied
from earmark.text import from_system

Takes = dict[str, Take]  # by their ids, oldest first


def take_id(take: Take) -> str:
    """Requests name a take by this, never by a path. A new recording under an old name gets a new one."""
    return _identified(take)[1]


def _identified(take: Take) -> tuple[int, str]:
    status = take.path.stat()
    identity = os.fspath(take.path), take.span, take.word if take.span else "", status.st_size, status.st_mtime_ns
    return status.st_mtime_ns, hashlib.blake2b(ascii(identity).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Listing:
    """`words` has the takes of each word, and `extras` those of `NOISE` and `OTHER`.

    It `is_doubtful` if the folder's own folders may not be words at all, and then `problems` says so.
    """

    words: dict[str, Takes]
    extras: dict[str, Takes]
    problems: list[str]
    is_doubtful: bool

    @staticmethod
    def of(folder: Path, typed: Sequence[str]) -> Listing:
        """The `typed` words come first, with takes or without."""
        found, spellings = survey(folder, typed), dict[str, str]()
        named = [*(take.word for take in found.takes), *(from_system(path.name) for path in found.empty)]
        for word in map(tidied, dict.fromkeys([NOISE, OTHER, *typed, *named])):
            spellings.setdefault(word_key(word), word)
        dated = defaultdict[str, list[tuple[int, str, Take]]](list)
        for take in found.takes:
            word = spellings[word_key(take.word)]
            with suppress(FileNotFoundError):  # a broken link, or a file that has just gone
                dated[word].append((*_identified(take), take if take.word == word else replace(take, word=word)))
        words = {
            word: {id: take for _, id, take in sorted(dated[word], key=lambda each: each[0])}
            for word in spellings.values()
            if is_readable(word)
        }
        unreadable = [
            f"{word!r} is not readable text, so it is left out." for word in spellings.values() - words.keys()
        ]
        extras = {word: words.pop(word) for word in (NOISE, OTHER)}
        return Listing(words, extras, found.doubts + found.problems + unreadable + found.warnings, bool(found.doubts))

    def spelling(self, word: str) -> str | None:
        """Whatever its case and spacing. None if it is not here."""
        return next((own for own in self.words | self.extras if word_key(own) == word_key(word)), None)

    def takes_of(self, word: str) -> Takes:
        return (self.words | self.extras).get(self.spelling(word) or "", {})

    @property
    def takes(self) -> Takes:
        return {id: take for own in (self.words | self.extras).values() for id, take in own.items()}
