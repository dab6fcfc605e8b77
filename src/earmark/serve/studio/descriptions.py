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
from earmark.speech.corpus.sounds import try_takes
from earmark.speech.explanation import explain
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.recognizer import Recognizer

Json = dict[str, Any]
ENOUGH_TAKES = 3
_PLENTY = 8  # takes, past which a word is not checked for bad ones
_BARS, _TOP_WORDS = 64, 5
_DEPTH_DB, _MOST_COLUMNS = 60, 1000


def describe_words(listing: Listing) -> list[Json]:
    words = {word: takes for word, takes in listing.words.items() if word not in (NOISE, OTHER)}
    few = {id: take for takes in words.values() if len(takes) <= _PLENTY for id, take in takes.items()}
    faulty = {each["id"] for each in describe_takes(few) if each["faults"]}
    return [
        {"word": word, "takes": len(takes), "needs": max(ENOUGH_TAKES - len(takes.keys() - faulty), 0)}
        for word, takes in words.items()
    ]


def describe_take(take: Take) -> Json:
    return describe_takes({take_id(take): take})[0]


def describe_takes(takes: dict[str, Take]) -> list[Json]:
    """Given by their ids. Each is read only the first time."""
    notes = [_note_on(id, take.word) for id, take in takes.items()]
    unread = [(note, take) for note, take in zip(notes, takes.values(), strict=True) if not note]
    outcomes = try_takes(lambda n, sound: _described(sound, unread[n][1].word), [take for _, take in unread])
    for (note, take), outcome in zip(unread, outcomes, strict=True):
        if isinstance(outcome, EarmarkError):
            outcome = {"seconds": 0, "waveform": [], "faults": [str(outcome).removeprefix(f"{take.path}: ")]}
        note |= outcome | {"word": take.word, "file": take.path.name, "start": take.span and take.span[0]}
    return [note | {"id": id} for id, note in zip(takes, notes, strict=True)]


@lru_cache(maxsize=10_000)
def _note_on(id: str, word: str) -> Json:
    return {}


def _described(sound: Sound, word: str) -> Json:
    faults = []
    if word not in (NOISE, OTHER):
        faults = faults_of(sound) if spoken_part(WHISPER_BANK.powers(sound.at_rate())) else ["is silent"]
    return {"seconds": round(sound.seconds, 2), "waveform": _waveform(sound), "faults": faults}


def _waveform(sound: Sound) -> list[int]:
    """Peaks in percent. A quiet take is magnified, but not so far that silence looks like sound."""
    starts = np.arange(_BARS) * len(sound.samples) // _BARS
    peaks = np.maximum.reduceat(abs(sound.samples - sound.samples.mean(axis=0)), starts).reshape(_BARS, -1).max(axis=1)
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
