"""Typed words, checked before any long work."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from earmark.errors import EarmarkError, or_error
from earmark.parallel import ordered_map
from earmark.speech.corpus.takes import checked_word, word_key
from earmark.speech.limits import LONGEST_PHRASE, check_word_count
from earmark.speech.synthesis.espeak import phonemes
from earmark.speech.synthesis.languages import Language
from earmark.text import read_text

_log = logging.getLogger("earmark")
_BULLET = re.compile(r"^([-*•]|\d+[.)])\s+")
_TITLE = re.compile(r"(words?|phrases?|commands?)|.*[:：]", re.IGNORECASE)
_TOP = 3  # the entries among which a title may be


@dataclass(frozen=True)
class Phrases:
    """`words` has each one once, in the order given, with its phonemes."""

    words: dict[str, bytes]
    language: Language

    @staticmethod
    def of(texts: str | Iterable[str], language: str | None) -> Phrases:
        """One error names every text that cannot be said."""
        if not language:
            raise EarmarkError("Typed words need their language, such as en, de or zh.")
        words: dict[str, str] = {}
        for text in map(checked_word, [texts] if isinstance(texts, str) else texts):
            words.setdefault(word_key(text), text)
        if not words:
            raise EarmarkError("There is no word to say.")
        check_word_count(len(words))
        chosen = Language.named(language)
        outcomes = list(ordered_map(partial(or_error, partial(_phonemes_of, chosen)), words.values()))
        if problems := [str(outcome) for outcome in outcomes if isinstance(outcome, EarmarkError)]:
            raise EarmarkError("\n".join(problems))
        sounds = [outcome for outcome in outcomes if isinstance(outcome, bytes)]
        return Phrases(dict(zip(words.values(), sounds, strict=True)), chosen)

    @staticmethod
    def to_learn(texts: str | Iterable[str], language: str | None) -> Phrases:
        """As `of`, but it refuses words that sound the same, and logs what is known to work badly."""
        phrases, first = Phrases.of(texts, language), dict[bytes, str]()
        for word, sounds in phrases.words.items():
            if (other := first.setdefault(sounds, word)) != word:
                raise EarmarkError(f"'{other}' and '{word}' would sound the same. Change one of them, or record both.")
        if weakness := phrases.language.weakness:
            _log.warning("%s Record a take or two of each word as well.", weakness)
        return phrases


def _phonemes_of(language: Language, word: str) -> bytes:
    if len(word) > LONGEST_PHRASE:
        raise EarmarkError(f"'{word[:30]}...' is longer than {LONGEST_PHRASE} characters, too much for one command.")
    language.check_script(word)
    if not (sounds := phonemes(word, language.accents[0])):
        raise EarmarkError(f"'{word}' has nothing in it that can be said.")
    return sounds


def read_phrases(path: Path) -> list[str]:
    """One on each line, as typed in a list or saved from one column of a spreadsheet. A # starts a comment line."""
    phrases = list(_entries(path))
    if titles := max((n for n, each in enumerate(phrases[:_TOP], 1) if _TITLE.fullmatch(each)), default=0):
        _log.warning("%s: what comes down to '%s' is taken for a title, and left out.", path, phrases[titles - 1])
        del phrases[:titles]
    if not phrases:
        raise EarmarkError(f"{path}: holds no phrases. Put one on each line.")
    return phrases


def _entries(path: Path) -> Iterator[str]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.lstrip().startswith(("#", "```")):
            continue
        try:
            [cells] = csv.reader([re.sub(r"[;\t]", ",", line.strip())], skipinitialspace=True)
        except csv.Error as error:
            raise EarmarkError(f"{path}, line {number}: is not a phrase ({error}).") from error
        if len(filled := [cell.strip() for cell in cells if cell.strip()]) > 1:
            raise EarmarkError(
                f"{path}, line {number}: holds several things, between commas, semicolons or tabs. "
                "Put one phrase on each line, in double quotes if it has a comma."
            )
        yield from (_BULLET.sub("", cell) for cell in filled)
