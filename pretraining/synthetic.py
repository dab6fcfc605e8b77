"""Synthetic speech, from eSpeak NG."""

import io
import subprocess
from collections.abc import Sequence
from functools import cache

import numpy as np
import soundfile

from earmark.arrays import pick
from earmark.audio.sound import Sound
from pretraining.store import Label

# The variants that sound most like people.
VARIANTS = (
    *(f"m{n}" for n in range(1, 9)),
    *(f"f{n}" for n in range(1, 6)),
    *("klatt", "klatt2", "klatt3", "klatt4", "Andy", "Annie", "Alicia", "Andrea", "aunty", "belinda", "linda"),
    *("steph", "edward", "john", "max", "paul", "david", "michel", "quincy", "grandma", "grandpa", "shelby"),
)
_VOICES = {"en": "en-us", "zh-CN": "cmn", "zh-TW": "cmn", "zh-HK": "yue", "fr": "fr-fr", "sv-SE": "sv", "ga-IE": "ga"}
UNSPACED = "cmn", "yue", "th"
PATH = "synthetic"  # in place of a recording's


def _espeak(text: str, *options: str) -> bytes:
    return subprocess.run(["espeak-ng", *options], input=text.encode(), capture_output=True, check=True).stdout


@cache
def _installed() -> set[str]:
    return {line.split()[1] for line in _espeak("", "--voices").decode().splitlines()[1:]} - {
        "ja"
    }  # which reads no kanji


def voice_of(label: Label) -> str | None:
    """The voice that can read this transcript, if there is one."""
    voice = _VOICES.get(label.language, label.language)
    return voice if label.text and voice in _installed() else None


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


def say(text: str, voice: str, variant: str, rng: np.random.Generator) -> Sound:
    """At a random speed and pitch."""
    speed, pitch = str(rng.integers(120, 190)), str(rng.integers(25, 75))
    wave = _espeak(text, "-v", f"{voice}+{variant}", "-s", speed, "-p", pitch, "--stdout")
    return Sound.of(*soundfile.read(io.BytesIO(wave), dtype="float32"))


def phonemes(text: str, voice: str) -> bytes:
    return _espeak(text, "-v", voice, "-q", "-x")


def random_phrase(labels: Sequence[Label], rng: np.random.Generator) -> tuple[Label, Sound]:
    """A few words of a transcript, said one or two at a time as commands are, in a random voice."""
    label, variant = pick(labels, rng), pick(VARIANTS, rng)
    words, size = words_of(label), int(rng.integers(1, 3))
    words = words[rng.integers(max(len(words) - 5, 1)) :][:6]
    text = ". ".join(" ".join(words[first : first + size]) for first in range(0, len(words), size)) + "."
    sound = say(text, str(voice_of(label)), variant, rng)
    return Label(PATH, variant, label.language, text), sound
