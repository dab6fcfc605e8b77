"""Which takes can be learned from, and what is wrong with the others. Each take is read only the first time."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from earmark.arrays import Singles
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.serve.studio.listing import Takes
from earmark.speech.corpus import NOISE, OTHER, Take
from earmark.speech.corpus.sounds import try_takes
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.training.copies import originals
from earmark.speech.training.reading import example_of

ENOUGH_TAKES = 3
_BARS = 64


@dataclass(frozen=True)
class Note:
    """A take with `faults` may still be usable, but it does not count towards enough."""

    seconds: float = 0
    waveform: list[int] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    is_usable: bool = False
    fingerprint: Singles | None = None


def notes_on(takes: Takes) -> dict[str, Note]:
    """For takes of one word. Of those that are copies of each other, the first is the usable one."""
    notes = _own_notes(takes)
    compared = [id for id, note in notes.items() if note.fingerprint is not None]
    for id, original in zip(compared, originals(np.array([notes[id].fingerprint for id in compared])), strict=True):
        if compared[original] != id:
            fault = f"is a copy of {takes[compared[original]].path.name}"
            notes[id] = replace(notes[id], faults=[fault], is_usable=False)
    return notes


def usable(takes: Takes) -> Takes:
    return {id: takes[id] for id, note in notes_on(takes).items() if note.is_usable}


def has_usable(takes: Takes) -> bool:
    return any(usable({id: take}) for id, take in takes.items())


def still_needed(takes: Takes, looked_at: int = ENOUGH_TAKES) -> int:
    """How many more good takes would be enough. Of many takes, it reads only the first few that it must."""
    good = sum(not note.faults for note in notes_on(dict(islice(takes.items(), looked_at))).values())
    if good < ENOUGH_TAKES and looked_at < len(takes):
        return still_needed(takes, 2 * looked_at)
    return max(ENOUGH_TAKES - good, 0)


def _own_notes(takes: Takes) -> dict[str, Note]:
    slots = {id: _remembered(id) for id in takes}
    unread = [(slot, takes[id]) for id, slot in slots.items() if not slot]
    outcomes = try_takes(lambda number, sound: _note(unread[number][1], sound), [take for _, take in unread])
    for (slot, take), outcome in zip(unread, outcomes, strict=True):
        if isinstance(outcome, EarmarkError):
            outcome = Note(faults=[str(outcome).removeprefix(f"{take.path}: ")])
        slot.append(outcome)
    return {id: slot[0] for id, slot in slots.items()}


@lru_cache(maxsize=10_000)
def _remembered(id: str) -> list[Note]:
    return []


def _note(take: Take, sound: Sound) -> Note:
    note = Note(round(sound.seconds, 2), _waveform(sound), is_usable=True)
    if take.word in (NOISE, OTHER):
        return note
    if isinstance(example := example_of(take, take, sound, WHISPER_BANK), str):
        return replace(note, faults=[example], is_usable=False)
    return replace(note, faults=example.faults, fingerprint=example.fingerprint)


def _waveform(sound: Sound) -> list[int]:
    """Peaks in percent. A quiet take is magnified, but not so far that silence looks like sound."""
    starts = np.arange(_BARS) * len(sound.samples) // _BARS
    peaks = np.maximum.reduceat(abs(sound.samples - sound.samples.mean(axis=0)), starts).reshape(_BARS, -1).max(axis=1)
    return [round(100 * peak) for peak in (peaks / max(peaks.max(), 0.05)).tolist()]
