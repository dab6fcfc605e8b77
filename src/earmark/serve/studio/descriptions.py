"""The JSON that the API gives for words, takes and attempts."""

import base64
from functools import lru_cache
from typing import Any

import numpy as np

from earmark.audio.endpoints import spoken_part
from earmark.audio.faults import faults_of
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.serve.studio.workspace import Listing, take_id
from earmark.speech.corpus import NOISE, OTHER, Take
from earmark.speech.explanation import explain
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.recognizer import Recognizer

Json = dict[str, Any]
ENOUGH_TAKES = 3
_PLENTY = 8  # takes, past which a word is not checked for bad ones
_BARS, _TOP_WORDS = 64, 5
_DEPTH_DB, _MOST_COLUMNS = 60, 1000


def describe_words(listing: Listing) -> list[Json]:
    def needed(takes: dict[str, Take]) -> int:
        if len(takes) > _PLENTY:
            return 0
        return max(ENOUGH_TAKES - sum(not describe_take(take, id)["faults"] for id, take in takes.items()), 0)

    words = {word: takes for word, takes in listing.words.items() if word not in (NOISE, OTHER)}
    return [{"word": word, "takes": len(takes), "needs": needed(takes)} for word, takes in words.items()]


def describe_take(take: Take, id: str | None = None) -> Json:
    return _described(take, id or take_id(take))


@lru_cache(maxsize=10_000)
def _described(take: Take, id: str) -> Json:
    named = {"id": id, "word": take.word, "file": take.path.name, "start": take.span and take.span[0]}
    try:
        sound = take.read()
    except EarmarkError as error:
        return named | {"seconds": 0, "waveform": [], "faults": [str(error).removeprefix(f"{take.path}: ")]}
    faults = []
    if take.word not in (NOISE, OTHER):
        faults = faults_of(sound) if spoken_part(WHISPER_BANK.powers(sound.at_rate())) else ["is silent"]
    return named | {"seconds": round(sound.seconds, 2), "waveform": _waveform(sound), "faults": faults}


def _waveform(sound: Sound) -> list[int]:
    """Peaks in percent. A quiet take is magnified, but not so far that silence looks like sound."""
    starts = np.arange(_BARS) * len(sound.samples) // _BARS
    peaks = np.maximum.reduceat(abs(sound.samples - sound.samples.mean()), starts)
    return [round(100 * peak) for peak in (peaks / max(peaks.max(), 0.05)).tolist()]


def describe_attempt(model: Recognizer, sound: Sound, word: str | None) -> Json:
    why = explain(model, sound, word)
    powers = why.powers[:: 1 + len(why.powers) // _MOST_COLUMNS] + np.float32(1e-20)
    shades = (1 + 10 * np.log10(powers / powers.max(initial=1e-6)) / _DEPTH_DB).clip(0)
    return vars(why.answer) | {
        "scores": list(why.answer.scores.items())[:_TOP_WORDS],  # pairs, as JavaScript reorders keys such as "7"
        "threshold": model.threshold,
        "seconds": sound.seconds,
        "aligned": why.word,
        "states": why.states,
        "spectrogram": {
            "bands": powers.shape[1],
            "shades": base64.b64encode(np.uint8(255 * shades).tobytes()).decode(),
        },
    }
