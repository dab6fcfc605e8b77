"""The JSON that the API gives for words, takes, the model and attempts."""

import base64

import numpy as np

from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.serve.studio.follower import Follower
from earmark.serve.studio.inspection import notes_on, still_needed
from earmark.serve.studio.lessons import Syllabus
from earmark.serve.studio.listing import Listing, Takes
from earmark.serve.studio.settings import Settings
from earmark.serve.studio.training import Json
from earmark.serve.studio.voices import voiced_words
from earmark.serve.studio.workspace import Workspace
from earmark.speech.corpus import word_key
from earmark.speech.explanation import explain
from earmark.speech.recognizer import Recognizer

_TOP_WORDS, _MOST_SUSPECTS = 5, 50
_DEPTH_DB, _MOST_COLUMNS = 60, 1000


def describe_words(listing: Listing, settings: Settings) -> list[Json]:
    voiced = voiced_words(listing, settings)
    return [
        {
            "word": word,
            "takes": len(takes),
            "needs": still_needed(takes),
            "language": settings.languages.get(word_key(word)),
            "is_voiced": isinstance(voiced.get(word), str),
            "voice_problem": str(voiced[word]) if isinstance(voiced.get(word), EarmarkError) else None,
            "sensitivity": settings.sensitivities.get(word_key(word)),
            "is_wake": settings.wake == word_key(word),
        }
        for word, takes in listing.words.items()
    ]


def describe_takes(takes: Takes) -> dict[str, Json]:
    """Of one word, by their ids."""
    return {
        id: {
            "id": id,
            "word": take.word,
            "file": take.path.name,
            "start": take.span and take.span[0],
            "seconds": note.seconds,
            "waveform": note.waveform,
            "faults": note.faults,
            "is_usable": note.is_usable,
        }
        for (id, take), note in zip(takes.items(), notes_on(takes).values(), strict=True)
    }


def describe_model(follower: Follower, workspace: Workspace, listing: Listing) -> Json | None:
    (model, record), takes = follower.current, listing.takes
    try:
        size = workspace.model_path.stat().st_size
    except FileNotFoundError:
        return None
    suspects = [(id, reason) for id, reason in record.findings.suspects if id in takes][:_MOST_SUSPECTS]
    described = {
        "id": record.digest,
        "words": model.words,
        "recipe": model.recipe.name,
        "bytes": size,
        "is_current": follower.is_current(Syllabus.of(listing, workspace.settings)),
        "is_trained": record.is_trained,
        "held_out": model.held_out and vars(model.held_out) | {"interval": model.held_out.interval},
        "confusable": [pair for pair in record.findings.confusable if set(pair) <= set(model.words)],
        "suspects": [describe_takes({id: takes[id]})[id] | {"faults": [reason]} for id, reason in suspects],
        "set_aside": follower.store.set_aside and str(follower.store.set_aside),
    }
    return described if model.words else None


def describe_attempt(model: Recognizer, sound: Sound, word: str | None) -> Json:
    why = explain(model, sound, word)
    powers = why.powers[:: 1 + len(why.powers) // _MOST_COLUMNS] + np.float32(1e-20)
    shades = (1 + 10 * np.log10(powers / powers.max(initial=1e-6)) / _DEPTH_DB).clip(0)
    return vars(why.answer) | {
        "scores": list(why.answer.scores.items())[:_TOP_WORDS],  # pairs, as JavaScript reorders keys such as "7"
        "threshold": 1 - model.word_sensitivities.get(why.answer.best or "", model.sensitivity),
        "seconds": sound.seconds,
        "aligned": why.word,
        "states": why.states,
        "spectrogram": {
            "bands": powers.shape[1],
            "shades": base64.b64encode(np.uint8(255 * shades).tobytes()).decode(),
        },
    }
