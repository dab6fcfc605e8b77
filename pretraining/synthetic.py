"""Which transcripts eSpeak NG can read, and synthetic speech from them."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from earmark.arrays import pick
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError, or_error
from earmark.speech.synthesis.espeak import speak
from earmark.speech.synthesis.languages import Language
from earmark.speech.synthesis.voices import VARIANTS, random_voice
from pretraining.store import Label

UNSPACED = "cmn-latn-pinyin", "yue", "th"
PATH = "synthetic"  # in place of a recording's


@cache
def _accent_of(language: str) -> str | None:
    known = or_error(Language.named, language)
    return None if isinstance(known, EarmarkError) or known.code == "ja" else known.accents[0]  # which reads no kanji


def voice_of(label: Label) -> str | None:
    """The accent that can read this transcript, if there is one."""
    return _accent_of(label.language) if label.text else None


def words_of(label: Label) -> list[str]:
    """The transcript's words or, in a script without spaces, its pairs of characters."""
    letters = "".join(each if each.isalpha() or each == "'" else " " for each in label.text.lower())
    if voice_of(label) not in UNSPACED:
        return letters.split()
    return [run[first : first + 2] for run in letters.split() for first in range(0, len(run), 2)]


def terms_of(label: Label, shortest: int) -> list[str]:
    """Its words that are long enough to be commands, once each."""
    least = 2 if voice_of(label) in UNSPACED else shortest
    return [word for word in dict.fromkeys(words_of(label)) if len(word) >= least]


def random_phrase(labels: Sequence[Label], rng: np.random.Generator) -> tuple[Label, Sound]:
    """A few words of a transcript, said one or two at a time as commands are, in a random voice."""
    label, variant = pick(labels, rng), pick(VARIANTS, rng)
    words, size = words_of(label), int(rng.integers(1, 3))
    words = words[rng.integers(max(len(words) - 5, 1)) :][:6]
    text = ". ".join(" ".join(words[first : first + size]) for first in range(0, len(words), size)) + "."
    sound = speak(text, random_voice(str(voice_of(label)), variant, rng))
    return Label(PATH, variant, label.language, text), sound
