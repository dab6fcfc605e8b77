"""Examples for the detector: enrol a vocabulary, and then say its words, other words, halves of words, and talk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from earmark.arrays import Singles, pick
from earmark.speech.acoustic.frame_model import unit
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.acoustic.word_statistics import WordStatistics
from earmark.speech.augment.backgrounds import wander
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.spotter import Candidate, Spotter
from earmark.speech.detection.evidence import Evidence, evidence_of
from earmark.speech.features.clip import Clip, EncodedClip, loudness
from earmark.speech.training.enrolment import Enrolment, total
from pretraining import synthetic
from pretraining.store import Utterance
from pretraining.words import Word

_TAKES = 1, 2, 3, 3, 3, 3, 5, 10, 20  # that a word is enrolled from, if it has so many to spare
_SIZES = 1, 1, 2, 5, 10, 12, 20, 40, 150  # of a vocabulary
_TESTS, _TESTED_WORDS, _NEIGHBOURS = 4, 12, 5
_TALKED_OVER, _TALK_DB = 0.15, (8, 25)
_TALK_FRAMES = 1500
_TAUGHT = 0.2  # the share of episodes with impostors


class Kind(IntEnum):
    RIGHT = 0  # a word of the vocabulary, taken for itself
    WRONG = 1  # taken for another
    OTHER = 2
    TWIN = 3
    HALF = 4
    TALK = 5


class Trial(NamedTuple):
    kind: Kind
    evidence: Evidence


class Talk(NamedTuple):
    """A stream in which no command is given, as its frames, their loudness, and what is said."""

    frames: Singles
    loudness: Singles
    text: str


@dataclass(frozen=True, eq=False)
class Enrolled:
    """A word's statistics, and what is said to it afterwards."""

    word: Word
    statistics: WordStatistics
    scatter: Singles
    tests: Sequence[EncodedClip]
    twins: Sequence[EncodedClip]
    half: EncodedClip


class Episodes:
    """`enrolment` is the one that users get, and its distorter supplies the rooms."""

    def __init__(self, enrolment: Enrolment, utterances: Sequence[Utterance]) -> None:
        self._enrolment, self._distorter, self._utterances = enrolment, enrolment.distorter, utterances

    def enrol(self, word: Word, rng: np.random.Generator) -> Enrolled:
        count = min(pick(_TAKES, rng), len(word.takes) - 2, 3 if word.group == synthetic.PATH else len(word.takes))
        clips = [Clip(self._alone(take, word, 0.1, rng), slice(None)) for take in word.takes[:count]]
        clips = [Clip(self._distorter.noisy(clip.powers, rng.uniform(20, 50), rng), clip.spoken) for clip in clips]
        tests, half = word.takes[count:][:_TESTS], word.takes[-1]
        cut = round(len(half) * rng.uniform(0.35, 0.6))
        half = half[:cut] if rng.random() < 0.7 else half[-cut:]
        said = ([self._in_a_room(take, word, rng) for take in takes] for takes in (tests, word.twins, [half]))
        return Enrolled(word, *total(self._enrolment.word(clips)), next(said), next(said), *next(said))

    def _alone(self, powers: Singles, word: Word, spread: float, rng: np.random.Generator) -> Singles:
        """Between pauses, at another pace. A word that was cut from a sentence is slowed, and its edges are faded."""
        is_cut = word.group != synthetic.PATH
        steps = max(round(len(powers) * np.exp(rng.normal(0.2 * is_cut, spread))), 4)
        pace = np.exp(0.2 * wander(steps, 4, rng)).cumsum()
        paced = powers[np.rint(pace * ((len(powers) - 1) / pace[-1])).astype(np.int64)]
        fades = np.minimum(np.minimum(np.arange(1, steps + 1) / 3, np.arange(steps, 0, -1) / 6), 1) ** (2 * is_cut)
        padded = np.pad(paced * fades[:, None].astype(np.float32), (rng.integers([50, 25]).tolist(), (0, 0)))
        return self._distorter.levelled(self._distorter.voice(padded, np.arange(float(len(padded))), rng))

    def _in_a_room(self, powers: Singles, word: Word, rng: np.random.Generator) -> EncodedClip:
        alone = self._alone(powers, word, 0.45, rng)
        if rng.random() < _TALKED_OVER:
            alone = self._distorter.talked_over(
                alone, pick(self._utterances, rng).powers(), rng.uniform(*_TALK_DB), rng
            )
        return EncodedClip.of(Clip(self._distorter.room(alone, rng), slice(None)), self._enrolment.encoder, 60)

    def talk(self, rng: np.random.Generator) -> Talk:
        """A minute of sentences, with some stretches of noise alone."""
        encoder, said = self._enrolment.encoder, [pick(self._utterances, rng) for _ in range(_TALK_FRAMES // 50)]
        parts = [np.pad(self._distorter.levelled(each.powers()), ((0, int(rng.integers(60))), (0, 0))) for each in said]
        parts = [self._distorter.room(part * (rng.random() > 0.15), rng) for part in parts]
        powers = np.concatenate(parts)[: _TALK_FRAMES * encoder.stride]
        powers = powers[: len(powers) // encoder.stride * encoder.stride]
        frames = encoder.step(encoder.start(), powers)[1]
        return Talk(frames, loudness(powers, encoder.stride), " ".join(each.label.text for each in said).lower())

    def trials(self, group: Sequence[Enrolled], talk: Talk, rng: np.random.Generator) -> list[Trial]:
        """One episode, with words of one `group`."""
        order, size = rng.permutation(len(group)), min(pick(_SIZES, rng), len(group) // 2)
        known, unknown = [group[n] for n in order[:size]], [group[n] for n in order[size:]]
        scatter = np.sum([each.scatter for each in known], axis=0)
        model = Prototypes(self._enrolment.encoder, [each.statistics for each in known], scatter)
        said = list(_said(known[:_TESTED_WORDS], unknown, rng))
        if rng.random() < _TAUGHT:  # the user has added the near twins to `_other_`
            model = model.with_impostors((word, clip.frames, 1) for kind, word, clip in said if kind == Kind.TWIN)
        trials = []
        for (kind, word, _), match in zip(said, model.match_encoded([clip for *_, clip in said]), strict=True):
            is_wrong = kind == Kind.RIGHT and match.word != word
            trials.append(Trial(Kind.WRONG if is_wrong else kind, evidence_of(match, model)))

        def note(candidate: Candidate) -> bool:
            if known[(match := candidate.matches[0]).word].word.text not in talk.text:
                trials.append(Trial(Kind.TALK, evidence_of(match, model)))
            return False

        spotter = Spotter(model, Grammar.of_any(range(size), repeated=False), 0, note)
        spotter.step_frames(spotter.start(), talk.frames, talk.loudness)
        return trials


def _said(
    known: Sequence[Enrolled], unknown: Sequence[Enrolled], rng: np.random.Generator
) -> Iterator[tuple[Kind, int, EncodedClip]]:
    """For each known word: its tests, its half, its twins, the nearest kind of unknown word, and some at random."""
    outlines = unit(np.array([each.statistics.sums.sum(axis=(0, 1)) for each in unknown]))
    for word, each in enumerate(known):
        nearest = np.argsort(-outlines @ each.statistics.sums.sum(axis=(0, 1)))[:_NEIGHBOURS]
        yield from ((Kind.RIGHT, word, clip) for clip in each.tests)
        yield Kind.HALF, word, each.half
        yield from ((Kind.TWIN, word, clip) for clip in [*each.twins, pick(unknown[rng.choice(nearest)].tests, rng)])
        yield from ((Kind.OTHER, word, pick(pick(unknown, rng).tests, rng)) for _ in range(_TESTS - 1))
