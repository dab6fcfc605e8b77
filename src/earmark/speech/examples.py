"""An endless supply of training examples: takes made to sound different, and things that are not words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, takewhile
from pathlib import Path

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Singles, pick
from earmark.audio.backgrounds import wander
from earmark.audio.distortion import Distorter
from earmark.audio.spectrum import Bank
from earmark.speech.alignment import Aligned, align_lesson
from earmark.speech.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.recipe import Lesson

NO_WORD, SEVERAL_WORDS, UNLABELLED = -1, -2, -1
_NON_WORDS, _STRINGS, _CROSSED = 0.2, 0.06, 0.3  # shares of the examples
_FLUENT = 0.5  # the share of runs of words as they were spoken, in a corpus of transcripts
_TEMPO = 0.3  # the deviation of its logarithm
_FADE = np.array([0.15, 0.5, 0.85], np.float32)[:, None]


@dataclass(frozen=True)
class Example:
    """As drawn, `frames` holds mel powers, two for each of `columns`, which may be `UNLABELLED`."""

    frames: Singles
    columns: Ints
    word: int


@dataclass(frozen=True, eq=False)
class Examples:
    """`others` is recorded speech that is not a word."""

    lexicon: Lexicon
    takes: Sequence[Aligned]
    labels: Ints
    distorter: Distorter
    others: Sequence[Singles]
    origins: Sequence[tuple[Path, int] | None]

    @staticmethod
    def of(lesson: Lesson, bank: Bank, drift: float, rng: np.random.Generator) -> "Examples":
        """From clips that hold the powers of `bank`."""
        lexicon, takes = align_lesson(lesson)
        room, others = (
            list(filter(len, (bank.powers(s.at_rate()) for s in part))) for part in (lesson.noise, lesson.others)
        )
        distorter = Distorter.make(bank, [take.powers[take.start : take.stop] for take in takes], room, drift, rng)
        return Examples(lexicon, takes, lesson.labels, distorter, others, lesson.origins)

    def select(self, chosen: Bools) -> "Examples":
        return replace(
            self,
            takes=list(compress(self.takes, chosen)),
            labels=self.labels[chosen],
            origins=list(compress(self.origins, chosen)),
        )

    @cached_property
    def _by_word(self) -> dict[int, list[Aligned]]:
        takes: dict[int, list[Aligned]] = {}
        for take, word in zip(self.takes, self.labels.tolist(), strict=True):
            takes.setdefault(word, []).append(take)
        return takes

    @cached_property
    def _fluent(self) -> list[list[Aligned]]:
        """For each word that was cut from a transcript: it, and up to three that came after it."""
        placed = {origin: take for origin, take in zip(self.origins, self.takes, strict=False) if origin}
        runs = (takewhile(placed.__contains__, [(path, place + step) for step in range(4)]) for path, place in placed)
        return [[placed[origin] for origin in run] for run in runs]

    def _any_word(self, rng: np.random.Generator) -> int:
        return pick(list(self._by_word), rng)

    def draw(self, rng: np.random.Generator) -> Example:
        """Words come equally often, however many takes they have."""
        if self._fluent and rng.random() < _FLUENT * len(self._fluent) / len(self.takes):
            return self.render(_rejoined(pick(self._fluent, rng)[: rng.integers(2, 5)]), SEVERAL_WORDS, rng)
        word = self._any_word(rng)
        take, kind = self._take_of(word, rng), rng.random()
        if kind < _NON_WORDS:
            return self.render(self.non_word(take, word, rng), NO_WORD, rng)
        if kind < _NON_WORDS + _STRINGS:
            return self.render(self._string([take, self._take_of(self._any_word(rng), rng)], rng), SEVERAL_WORDS, rng)
        if kind > 1 - _CROSSED:
            take = self._crossed(take, self._take_of(word, rng), rng)
        return self.render(take, word, rng)

    def render(self, take: Aligned, word: int, rng: np.random.Generator) -> Example:
        """Pick a stretch around the word, change its pace, and pass it through a voice and a room."""
        framing, before, after, hush = rng.random(4).tolist()
        reach = 100 if framing < 0.1 else 25
        first, last = take.start - int(before * reach), take.stop + int(after * reach)
        tempo = np.exp(np.clip(rng.normal(0, _TEMPO * (0.6 if framing < 0.7 else 1.4)), -0.75, 0.75))
        steps = max(
            int((last - first) / tempo / 2),
            int(self.lexicon.states[max(word, 0)] * (last - first) / (take.stop - take.start)) + 1,
        )
        pace = np.exp(0.25 * wander(2 * steps, 2 + steps // 8, rng)).cumsum()
        times: Floats = first + pace * ((last - first) / pace[-1]) - 1
        powers = self.distorter.voice(take.powers, times, rng)
        start, stop = np.searchsorted(times, [take.start - 1, take.stop]).tolist()
        if framing > 0.8:  # trimmed tight
            powers[:start] = powers[stop:] = 0
        powers = self.distorter.room(powers, rng, slice(min(start, stop - 1), stop))
        if hush < 0.25:  # the recording starts or stops here, noise and all
            powers[: rng.integers(start + 1)] = powers[rng.integers(stop, len(powers) + 1) :] = 0
        frames = np.rint(times[::2] + 0.5).astype(np.int64)
        columns = np.where((frames >= 0) & (frames < len(take.columns)), take.columns.take(frames, mode="clip"), PAUSE)
        return Example(powers, columns, word)

    def non_word(self, take: Aligned, word: int, rng: np.random.Generator) -> Aligned:
        """Something that sounds like speech, and often like a word, without being one."""
        kind = rng.random()
        if self.others and rng.random() < 0.4:
            other = pick(self.others, rng)
            other = other[rng.integers(max(len(other) - 100, 1)) :][:150]
            return Aligned(other, np.full(len(other), UNLABELLED), 0, len(other))
        if kind < 0.1:
            noise = pick(self.distorter.backgrounds, rng)[:80]
            return Aligned(noise, np.full(len(noise), PAUSE), 20, 60)
        if kind < 0.25:
            return Aligned(
                take.powers[::-1].copy(),
                np.minimum(take.columns[::-1], OTHER),
                len(take.columns) - take.stop,
                len(take.columns) - take.start,
            )
        if kind < 0.65:
            return self._other_vowel(take, rng)
        if kind < 0.75:
            pieces = [self._piece(rng) for _ in range(rng.integers(2, 8))]
            return self._joined(pieces, OTHER)
        # Part of the word, with the rest missing or taken from elsewhere.
        length = take.stop - take.start
        cut = take.start + max(int(length * rng.uniform(0.35, 0.65)), 1)
        filler = [self._piece(rng, word, length // 2)] if kind < 0.93 else []
        head, tail = self._level(take)[take.start : cut], self._level(take)[cut - 1 : take.stop]
        return self._joined([head, *filler] if rng.random() < 0.5 else [*filler, tail], UNLABELLED)

    def _other_vowel(self, take: Aligned, rng: np.random.Generator) -> Aligned:
        """The take with its own rhythm and voice, but for a stretch the spectral shape of another word's sounds."""
        length, donor = take.stop - take.start, self._take_of(self._any_word(rng), rng)
        powers, times = take.powers.copy(), np.arange(length) / length
        source = donor.powers[donor.stop - 1 - (times * (donor.stop - donor.start)).astype(np.int64)]
        own, wanted = (
            np.log(each @ self.distorter.blur + np.float32(1e-6) * each.mean())
            for each in (powers[take.start : take.stop], source)
        )
        change = wanted - own
        change -= change.mean(axis=1, keepdims=True)
        reach = np.clip((rng.uniform(0.3, 0.7) - abs(times - rng.uniform(0.2, 0.8))) * 10, 0, 1)
        powers[take.start : take.stop] *= np.exp(reach[:, None] * change.clip(-6, 6))
        return Aligned(powers, np.where(take.columns == PAUSE, PAUSE, UNLABELLED), take.start, take.stop)

    def _take_of(self, word: int, rng: np.random.Generator) -> Aligned:
        return pick(self._by_word[word], rng)

    def _level(self, take: Aligned) -> Singles:
        return np.asarray(
            take.powers / ((take.powers[take.start : take.stop] @ self.distorter.loudness).max() + np.float32(1e-20))
        )

    def _piece(self, rng: np.random.Generator, unlike: int = NO_WORD, length: int = 0) -> Singles:
        """A syllable or so. It runs backwards half the time, and always if it comes from the word `unlike`."""
        take = self._take_of(word := self._any_word(rng), rng)
        length = min(max(length, 4) if length else int(rng.integers(8, 26)), (take.stop - take.start) * 2 // 3 + 1)
        piece = self._level(take)[rng.integers(take.start, take.stop - length + 1) :][:length]
        return piece[::-1] if word == unlike or rng.random() < 0.4 else piece

    def _joined(self, pieces: list[Singles], column: int) -> Aligned:
        powers = _spliced(pieces)
        return Aligned(powers, np.full(len(powers), column), 0, len(powers))

    def _string(self, takes: list[Aligned], rng: np.random.Generator) -> Aligned:
        """Words one after another, with little or no pause."""
        spans = [slice(take.start, take.stop + int(rng.integers(6))) for take in takes]
        powers = _spliced(
            [self._level(take)[span] * rng.uniform(0.3, 1) for take, span in zip(takes, spans, strict=True)]
        )
        return Aligned(
            powers,
            np.concatenate([take.columns[span] for take, span in zip(takes, spans, strict=True)]),
            0,
            len(powers),
        )

    def _crossed(self, take: Aligned, other: Aligned, rng: np.random.Generator) -> Aligned:
        """The start of one take and the end of another, so that a splice is no sign of a non-word."""
        cut = int(rng.integers(take.start, take.stop))
        if not len(matches := np.flatnonzero(other.columns == take.columns[cut])):
            return take
        resume = int(matches[len(matches) // 2])
        powers = _spliced([self._level(take)[: cut + 1], self._level(other)[resume:]])
        columns = np.concatenate([take.columns[: cut + 1], other.columns[resume:]])
        return Aligned(powers, columns, take.start, cut + 1 + other.stop - resume)


def _rejoined(takes: list[Aligned]) -> Aligned:
    powers, columns = np.concatenate([take.powers for take in takes]), np.concatenate([take.columns for take in takes])
    return Aligned(powers, columns, takes[0].start, len(columns) - len(takes[-1].columns) + takes[-1].stop)


def _spliced(pieces: list[Singles]) -> Singles:
    """End to end, with each joint smoothed over."""
    powers, joint = np.concatenate(pieces), 0
    for piece in pieces[:-1]:
        joint += len(piece)
        if 2 <= joint <= len(powers) - 3:
            powers[joint - 1 : joint + 2] = powers[joint - 2] ** (1 - _FADE) * powers[joint + 2] ** _FADE
    return powers
