"""Examples for the detector: enrol a vocabulary, and then say its words, other words, halves of words, and talk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from earmark.arrays import Singles, bounds_of, pick
from earmark.audio.sound import RATE
from earmark.speech.acoustic.frame_model import unit
from earmark.speech.acoustic.model import Match
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.acoustic.word_statistics import WordStatistics
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.search import Found
from earmark.speech.decoding.spotter import Candidate, Spotter
from earmark.speech.detection.evidence import Evidence, evidence_of
from earmark.speech.synthesis.languages import Language
from earmark.speech.training.enrolment import Enrolment, total
from earmark.speech.training.typed import synthetic_takes, typed_statistics
from pretraining import synthetic
from pretraining.staging import Heard, Stage, Talk
from pretraining.words import Word

_TAKES = 1, 2, 3, 3, 3, 3, 5, 10, 20  # that a word is enrolled from, if it has so many to spare
_SIZES = 1, 1, 1, 1, 2, 5, 10, 12, 20, 60  # of a vocabulary
_TESTS, _TESTED_WORDS, _NEIGHBOURS = 6, 12, 5
_TALK_MINUTES = 16  # shared among the words, as each one brings its own candidates
_TYPED = 0.15  # the share of the words that were cut from speech
_TAUGHT = 0.2  # the share of episodes with impostors


class Kind(IntEnum):
    RIGHT = 0  # a word of the vocabulary, taken for itself
    WRONG = 1  # taken for another
    OTHER = 2
    TWIN = 3
    HALF = 4
    TALK = 5


class Trial(NamedTuple):
    """`weight` is its share of its episode's sound of that kind, so that a vocabulary's size does not matter."""

    kind: Kind
    evidence: Evidence
    weight: float


class Said(NamedTuple):
    kind: Kind
    word: int
    heard: Heard


@dataclass(frozen=True, eq=False)
class Enrolled:
    """A word's statistics, and what is said to it afterwards."""

    word: Word
    statistics: WordStatistics
    scatter: Singles
    tests: Sequence[Heard]
    twins: Sequence[Heard]
    halves: Sequence[Heard]

    @staticmethod
    def of(word: Word, enrolment: Enrolment, stage: Stage, rng: np.random.Generator) -> Enrolled:
        is_cut = word.group != synthetic.PATH
        count = min(pick(_TAKES, rng), len(word.takes) - 2, len(word.takes) if is_cut else 3)
        statistics, scatter = total(enrolment.word([stage.take(take, is_cut, rng) for take in word.takes[:count]]))
        if is_cut and rng.random() < _TYPED:
            statistics = typed_statistics(enrolment, synthetic_takes(word.text, Language.named(word.group), RATE, 6))
        tests = (list(word.takes[count:]) * _TESTS)[:_TESTS]
        halves = [_half(pick(word.takes[count:], rng), rng) for _ in range(2)]
        said = ([stage.command(take, is_cut, rng) for take in takes] for takes in (tests, word.twins, halves))
        return Enrolled(word, statistics, scatter, *said)


def _half(powers: Singles, rng: np.random.Generator) -> Singles:
    cut = round(len(powers) * rng.uniform(0.35, 0.6))
    return powers[:cut] if rng.random() < 0.7 else powers[-cut:]


def episode(stage: Stage, group: Sequence[Enrolled], talk: Sequence[Talk], rng: np.random.Generator) -> list[Trial]:
    """With words of one `group`."""
    order, size = rng.permutation(len(group)), min(pick(_SIZES, rng), len(group) // 2)
    known, unknown = [group[n] for n in order[:size]], [group[n] for n in order[size:]]
    scatter = np.sum([each.scatter for each in known], axis=0)
    model = Prototypes(stage.encoder, [each.statistics for each in known], scatter)
    said = list(_said(known[:_TESTED_WORDS], unknown, rng))
    if rng.random() < _TAUGHT:  # the user has added the near twins to `_other_`
        model = model.with_impostors((word, heard.frames, 1) for kind, word, heard in said if kind == Kind.TWIN)
    counts, trials = np.bincount([each.kind for each in said]), []
    for (kind, word, _), match in _matches(model, said):
        is_wrong = kind == Kind.RIGHT and match.word != word
        trials.append(Trial(Kind.WRONG if is_wrong else kind, evidence_of(match, model), 1 / counts[kind]))
    minutes = max(_TALK_MINUTES // size, 1)
    for frames, loudness, text in (pick(talk, rng) for _ in range(minutes)):
        others = [match for _, match in _spotted(model, frames, loudness) if known[match.word].word.text not in text]
        trials += [Trial(Kind.TALK, evidence_of(match, model), 1 / minutes) for match in others]
    return trials


def _said(known: Sequence[Enrolled], unknown: Sequence[Enrolled], rng: np.random.Generator) -> Iterator[Said]:
    """For each known word: its tests, its halves, its twins, the nearest kind of unknown word, and some at random."""
    outlines = unit(np.array([each.statistics.sums.sum(axis=(0, 1)) for each in unknown]))
    for word, each in enumerate(known):
        nearest = unknown[int(rng.choice(np.argsort(-outlines @ each.statistics.sums.sum(axis=(0, 1)))[:_NEIGHBOURS]))]
        yield from (Said(Kind.RIGHT, word, heard) for heard in each.tests)
        yield from (Said(Kind.HALF, word, heard) for heard in each.halves)
        yield from (Said(Kind.TWIN, word, heard) for heard in [*each.twins, pick(nearest.tests, rng)])
        yield from (Said(Kind.OTHER, word, pick(pick(unknown, rng).tests, rng)) for _ in range(_TESTS // 2))


def _matches(model: Prototypes, said: Sequence[Said]) -> Iterator[tuple[Said, Match]]:
    """Clips are recognised. The rest is listened to as one stream, and what is found in each word's time counts."""
    clips, parts = ([each for each in said if each.heard.is_clip == wanted] for wanted in (True, False))
    if clips:
        frames, loudness = zip(*((each.heard.frames, each.heard.loudness) for each in clips), strict=True)
        yield from zip(clips, model.match_stretches(frames, loudness), strict=True)
    if parts:
        firsts = bounds_of([len(each.heard.frames) for each in parts])
        frames, loudness = zip(*((each.heard.frames, each.heard.loudness) for each in parts), strict=True)
        best: dict[int, Match] = {}
        for found, match in _spotted(model, np.concatenate(frames), np.concatenate(loudness)):
            part = int(firsts.searchsorted(middle := (found.start + found.stop) // 2, "right")) - 1
            if middle - firsts[part] in parts[part].heard.word and match.gain >= best.get(part, match).gain:
                best[part] = match
        yield from ((parts[part], match) for part, match in best.items())


def _spotted(model: Prototypes, frames: Singles, loudness: Singles) -> list[tuple[Found, Match]]:
    found: list[tuple[Found, Match]] = []

    def note(candidate: Candidate) -> bool:
        if not candidate.earlier:
            found.append((candidate.words[0], candidate.matches[0]))
        return False

    spotter = Spotter(model, Grammar.of_any(range(len(model.words)), repeated=False), 0, note)
    spotter.step_frames(spotter.start(), frames, np.roll(loudness, -model.encoder.delay))
    return found
