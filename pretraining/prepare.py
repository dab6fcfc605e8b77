"""The first stage: decode the corpora into mel powers, and set the reserved speakers aside."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from earmark.arrays import Singles
from earmark.audio.sound import Sound
from earmark.audio.spectrum import FRAME_SECONDS, HOP
from earmark.parallel import ordered_map
from earmark.speech.features.mel import WHISPER_BANK
from pretraining import synthetic
from pretraining.sources import Source, sources
from pretraining.store import Label, Utterance, load_folder, save_utterances

SHARD = 1000  # utterances
_SYNTHETIC, _ROOMS = 2000, 3000  # phrases to make, and recordings whose pauses serve as noise
_MARGIN = 30  # frames of a recording's own pause that are kept on each side of its speech
_LONGEST, _SHORTEST_PAUSE = 1500, 50  # frames


def prepare(clones: Path, work: Path) -> None:
    """Fill `work` with the folders `training`, `noise` and `reserved`."""
    corpora = [(source, source.labels()) for source in sources(clones)]
    for number, (source, labels) in enumerate(corpora):
        if source.reserved_hours and not (path := work / "reserved" / f"{number}.npz").exists():
            save_utterances(path, _reserve(source, labels))
    reserved = {each.label.speaker for each in load_folder(work / "reserved")}
    clips = [(source, label) for source, labels in corpora for label in labels if label.speaker not in reserved]
    clips = [clips[number] for number in np.random.default_rng(0).permutation(len(clips))]
    readable = [label for _, label in clips if synthetic.voice_of(label) and synthetic.words_of(label)]

    def decode(number: int) -> tuple[Label, Sound]:
        source, label = clips[number]
        return label, source.sound(label)

    def synthesise(number: int) -> tuple[Label, Sound]:
        return synthetic.random_phrase(readable, np.random.default_rng(number))

    _write_shards(work / "training", "speech", len(clips), lambda number: trimmed(*decode(number)))
    _write_shards(work / "training", "synthetic", _SYNTHETIC, lambda number: trimmed(*synthesise(number)))
    _write_shards(work / "noise", "rooms", min(_ROOMS, len(clips)), lambda number: room_noise(*decode(number)))


def _reserve(source: Source, labels: Sequence[Label]) -> list[Utterance]:
    """Whole recordings of the speakers who have the most, so that training loses few voices."""
    by_speaker = defaultdict(list)
    for label in labels:
        by_speaker[label.speaker].append(label)
    reserved: list[Utterance] = []
    for own in sorted(by_speaker.values(), key=len, reverse=True):
        if sum(len(each.log_powers) for each in reserved) * FRAME_SECONDS >= source.reserved_hours * 3600:
            break
        reserved += ordered_map(partial(_whole, source), own)
    return reserved


def _whole(source: Source, label: Label) -> Utterance:
    return Utterance.of(label, WHISPER_BANK.powers(source.sound(label).at_rate()))


def _write_shards(folder: Path, name: str, count: int, read: Callable[[int], Utterance | None]) -> None:
    for first in range(0, count, SHARD):
        if not (path := folder / f"{name}-{first // SHARD:02}.npz").exists():
            utterances = ordered_map(read, range(first, min(first + SHARD, count)))
            save_utterances(path, [each for each in utterances if each])


def _loud_part(sound: Sound) -> tuple[Singles, slice | None]:
    """The mel powers, and the frames from the first loud one to the last, with a margin."""
    powers = WHISPER_BANK.powers(np.pad(sound.at_rate(), (0, 4 * HOP)))
    levels = np.convolve(powers.sum(axis=1), np.ones(8), "same")
    background, peak = np.quantile(levels, [0.1, 0.97])
    if peak <= 10 * background:
        return powers, None
    loud = np.flatnonzero(levels > max(peak / 100, 4 * background))
    return powers, slice(max(loud[0] - _MARGIN, 0), loud[-1] + _MARGIN)


def trimmed(label: Label, sound: Sound) -> Utterance | None:
    """Without the long pauses at its ends, in a multiple of four frames. None if nothing stands out in it."""
    powers, part = _loud_part(sound)
    kept = powers[part or slice(0)][:_LONGEST]
    return Utterance.of(label, kept[: len(kept) // 4 * 4]) if len(kept) > 2 * _MARGIN else None


def room_noise(label: Label, sound: Sound) -> Utterance | None:
    """What `trimmed` leaves out: a real room and microphone, with their clicks and breaths."""
    powers, part = _loud_part(sound)
    pauses = np.delete(powers, part or slice(None), axis=0)
    pauses = pauses[pauses.sum(axis=1) > 1e-8 * powers.sum(axis=1).max()]  # not digital silence
    return Utterance.of(label, pauses) if len(pauses) >= _SHORTEST_PAUSE else None
