"""Reading and analysing a whole corpus, with every fault reported at once."""

import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.audio import files
from earmark.errors import EarmarkError
from earmark.hmm.sequences import spans
from earmark.progress import Progress, tracked_map
from earmark.speech.corpus import Corpus, Take, read_corpus
from earmark.speech.recipe import Clip, Lesson, Recipe

_log = logging.getLogger("earmark")
_BATCH = 16  # files read in one task


@dataclass(frozen=True)
class Heard:
    """Takes as a recipe hears them. A silent one's clip is None."""

    takes: list[Take]
    clips: list[Clip | None]
    seconds: list[float]

    def select(self, chosen: Bools) -> "Heard":
        return Heard(
            list(compress(self.takes, chosen)), list(compress(self.clips, chosen)), list(compress(self.seconds, chosen))
        )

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
        """Without the silent takes. Every word must keep one."""
        kept = self.select(np.array([clip is not None for clip in self.clips]))
        folders = {take.word: take.path.parent for take in self.takes if take.word not in kept.words}
        if folders:
            lines = [
                f"{folder}: every take of '{word}' is silent. Record it again." for word, folder in folders.items()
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
        )


def hear(corpus: Corpus, recipe: Recipe, progress: Progress) -> Heard:
    takes = read_corpus(corpus)

    def hear_one(take: Take) -> tuple[Clip | None, float] | EarmarkError:
        try:
            sound = files.read(take.path)
        except EarmarkError as error:
            return error
        return recipe.analyse(sound), sound.seconds

    batches = tracked_map(
        lambda batch: list(map(hear_one, takes[batch])), spans(len(takes), _BATCH), "Reading", progress
    )
    outcomes = [outcome for batch in batches for outcome in batch]
    if problems := [str(outcome) for outcome in outcomes if isinstance(outcome, EarmarkError)]:
        raise EarmarkError("\n".join(problems))
    heard = [outcome for outcome in outcomes if not isinstance(outcome, EarmarkError)]
    for take, (clip, _) in zip(takes, heard, strict=True):
        if clip is None:
            _log.warning("%s: is silent, so it is left out.", take.path)
    return Heard(takes, [clip for clip, _ in heard], [seconds for _, seconds in heard])
