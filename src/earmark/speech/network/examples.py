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
from earmark.speech.lexicon import PAUSE, Lexicon
from earmark.speech.network.alignment import ROOM_AROUND, Aligned, align_lesson
from earmark.speech.network.splicing import Splicer, rejoined
from earmark.speech.recipe import Lesson

NO_WORD, SEVERAL_WORDS = -1, -2
_NON_WORDS, _STRINGS, _CROSSED = 0.25, 0.06, 0.35  # shares of the examples
_FLUENT = 0.5  # the share of runs of words as they were spoken, in a corpus of transcripts
_TEMPO = 0.3  # the deviation of its logarithm
_WIDE, _TIGHT, _ABRUPT = 0.1, 0.2, 0.25  # shares: much room around the word, none, and a sudden start or stop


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
    def _splicer(self) -> Splicer:
        by_word: dict[int, list[Aligned]] = {}
        for take, word in zip(self.takes, self.labels.tolist(), strict=True):
            by_word.setdefault(word, []).append(take)
        return Splicer(by_word, self.distorter, self.others)

    @cached_property
    def _fluent(self) -> list[list[Aligned]]:
        """For each word that was cut from a transcript: it, and up to three that came after it."""
        placed = {origin: take for origin, take in zip(self.origins, self.takes, strict=False) if origin}
        runs = (takewhile(placed.__contains__, [(path, place + step) for step in range(4)]) for path, place in placed)
        return [[placed[origin] for origin in run] for run in runs]

    def draw(self, rng: np.random.Generator) -> Example:
        if self._fluent and rng.random() < _FLUENT * len(self._fluent) / len(self.takes):
            return self._render(rejoined(pick(self._fluent, rng)[: rng.integers(2, 5)]), SEVERAL_WORDS, rng)
        (word, take), kind = self._splicer.any_take(rng), rng.random()
        if kind < _NON_WORDS:
            return self._render(self._splicer.non_word(take, word, rng), NO_WORD, rng)
        if kind < _NON_WORDS + _STRINGS:
            return self._render(self._splicer.string(take, rng), SEVERAL_WORDS, rng)
        return self._render(self._splicer.crossed(take, word, rng) if kind > 1 - _CROSSED else take, word, rng)

    def _render(self, take: Aligned, word: int, rng: np.random.Generator) -> Example:
        """Pick a stretch around the word, change its pace, and pass it through a voice and a room."""
        framing, before, after, hush = rng.random(4).tolist()
        reach = ROOM_AROUND if framing < _WIDE else 25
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
        if framing > 1 - _TIGHT:
            powers[:start] = powers[stop:] = 0
        powers = self.distorter.room(powers, rng, slice(min(start, stop - 1), stop))
        if hush < _ABRUPT:
            powers[: rng.integers(start + 1)] = powers[rng.integers(stop, len(powers) + 1) :] = 0
        frames = np.rint(times[::2] + 0.5).astype(np.int64)
        columns = np.where((frames >= 0) & (frames < len(take.columns)), take.columns.take(frames, mode="clip"), PAUSE)
        return Example(powers, columns, word)
