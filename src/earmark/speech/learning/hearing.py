"""Reading and analysing a whole corpus, with every fault reported at once."""

import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import Any

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.audio.faults import faults_of
from earmark.audio.sound import Sound
from earmark.audio.spectrum import FRAME_SECONDS
from earmark.errors import EarmarkError
from earmark.hmm.sequences import spans
from earmark.parallel import taking_turns
from earmark.progress import Progress, tracked_map
from earmark.speech.corpus import NOISE, OTHER, Corpus, Take, read_corpus
from earmark.speech.learning.segmentation import cut_into_words
from earmark.speech.limits import LONGEST_WORD, MOST_WORDS
from earmark.speech.recipe import Clip, Lesson, Recipe

_log = logging.getLogger("earmark")
_BATCH = 16  # files read in one task


@dataclass(frozen=True)
class Heard:
    """Takes as a recipe hears them; an unusable one's clip is None. `noise` and `others` are not takes of words."""

    takes: list[Take]
    clips: list[Clip | None]
    seconds: list[float]
    faults: list[list[str]]
    noise: list[Sound]
    others: list[Sound]

    def select(self, chosen: Bools) -> "Heard":
        kept: list[list[Any]] = [
            list(compress(each, chosen)) for each in (self.takes, self.clips, self.seconds, self.faults)
        ]
        return Heard(kept[0], kept[1], kept[2], kept[3], self.noise, self.others)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(sorted({take.word for take in self.takes}))

    @cached_property
    def labels(self) -> Ints:
        numbers = {word: number for number, word in enumerate(self.words)}
        return np.array([numbers[take.word] for take in self.takes])

    @cached_property
    def speakers(self) -> list[str]:
        return sorted({take.speaker for take in self.takes if take.speaker})

    @cached_property
    def groups(self) -> Ints:
        """What is held out together: a speaker's takes or, without two known speakers, each word's nth take."""
        if len(self.speakers) > 1:
            return np.unique([take.speaker or "" for take in self.takes], return_inverse=True)[1]
        return self.take_numbers

    @cached_property
    def take_numbers(self) -> Ints:
        numbers = np.empty(len(self.takes), np.int64)
        for word in range(len(self.words)):
            numbers[self.labels == word] = np.arange((self.labels == word).sum())
        return numbers

    def audible(self) -> "Heard":
        """Without the unusable takes. Every word must keep one."""
        kept = self.select(np.array([clip is not None for clip in self.clips]))
        folders = {take.word: take.path.parent for take in self.takes if take.word not in kept.words}
        if folders:
            lines = [
                f"{folder}: every take of '{word}' is silent or too long. Record it again."
                for word, folder in folders.items()
            ]
            raise EarmarkError("\n".join(lines))
        return kept

    def lesson(self) -> Lesson:
        """Of takes that are all audible."""
        return Lesson(
            self.words,
            [clip for clip in self.clips if clip is not None],
            self.labels,
            self.groups,
            len(self.speakers) > 1,
            self.noise,
            self.others,
            [None if take.place is None else (take.path, take.place) for take in self.takes],
        )


def hear(corpus: Corpus, recipe: Recipe, progress: Progress) -> Heard:
    listed = read_corpus(corpus)
    if (count := len({word for take in listed for word in take.spellings()} - {NOISE, OTHER})) > MOST_WORDS:
        raise EarmarkError(f"The corpus has {count:,} different words, and the limit is {MOST_WORDS:,}.")
    if transcripts := [take for take in listed if take.is_transcript]:
        listed = [take for take in listed if not take.is_transcript] + cut_into_words(transcripts, progress)

    def hear_one(take: Take) -> tuple[Clip | None, float, list[str]] | Sound | EarmarkError:
        try:
            sound = take.read()
        except EarmarkError as error:
            return error
        if take.word in (NOISE, OTHER):
            return sound
        with taking_turns:
            faults = faults_of(sound) if take.place is None else []
        return recipe.analyse(sound), sound.seconds, faults

    batches = tracked_map(
        lambda batch: list(map(hear_one, listed[batch])), spans(len(listed), _BATCH), "Reading", progress
    )
    heard, problems = Heard([], [], [], [], [], []), []
    for take, outcome in zip(listed, chain.from_iterable(batches), strict=True):
        if isinstance(outcome, EarmarkError):
            problems.append(str(outcome))
        elif isinstance(outcome, Sound):
            (heard.noise if take.word == NOISE else heard.others).append(outcome)
        else:
            heard.takes.append(take)
            heard.clips.append(_usable(take, outcome[0]))
            heard.seconds.append(outcome[1])
            heard.faults.append(outcome[2])
    if problems or not heard.takes:
        raise EarmarkError("\n".join(problems) or "The corpus holds noise or other speech, but no takes of words.")
    return heard


def _usable(take: Take, clip: Clip | None) -> Clip | None:
    if clip is None:
        _log.warning("%s: is silent, so it is left out.", take)
    elif clip.spoken * FRAME_SECONDS > LONGEST_WORD:
        _log.warning(
            "%s: holds over %d seconds of speech, too much for one word, so it is left out.", take, LONGEST_WORD
        )
        return None
    return clip
