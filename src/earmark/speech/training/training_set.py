"""A corpus that has been read and analysed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Ints, Singles
from earmark.audio.sound import RATE, Sound
from earmark.speech.corpus import Take
from earmark.speech.features.clip import Clip
from earmark.speech.summaries import TrainedOn


class Example(NamedTuple):
    take: Take
    clip: Clip
    seconds: float
    faults: list[str]
    fingerprint: Singles


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`noise` is of the user's room, and `others` is speech that is not one of the words."""

    words: tuple[str, ...]
    examples: Sequence[Example]
    noise: Sequence[Sound] = ()
    others: Mapping[Take, Sound] = field(default_factory=dict)

    def select(self, chosen: Bools) -> TrainingSet:
        return replace(self, examples=list(compress(self.examples, chosen)))

    @cached_property
    def takes(self) -> list[Take]:
        return [example.take for example in self.examples]

    @cached_property
    def clips(self) -> list[Clip]:
        return [example.clip for example in self.examples]

    def clips_of(self, word: int) -> list[Clip]:
        return list(compress(self.clips, self.labels == word))

    @cached_property
    def labels(self) -> Ints:
        numbers = {word: number for number, word in enumerate(self.words)}
        return np.array([numbers[take.word] for take in self.takes], np.int64)

    @cached_property
    def speakers(self) -> list[str]:
        return sorted({take.speaker for take in self.takes if take.speaker})

    @property
    def by_speaker(self) -> bool:
        return len(self.speakers) > 1

    @cached_property
    def groups(self) -> Ints:
        """What is held out together: a speaker's takes or, without two known speakers, each word's nth take."""
        if self.by_speaker:
            return np.unique([take.speaker or "" for take in self.takes], return_inverse=True)[1]
        return self.take_numbers

    @cached_property
    def take_numbers(self) -> Ints:
        numbers = np.empty(len(self.takes), np.int64)
        for word in range(len(self.words)):
            numbers[self.labels == word] = np.arange((self.labels == word).sum())
        return numbers

    def summary(self) -> TrainedOn:
        """Its rate is the one that all but a few of the clips are within."""
        rate = min(float(np.quantile([clip.rate for clip in self.clips], 0.8, method="higher")), RATE)
        seconds = round(sum(example.seconds for example in self.examples), 1)
        return TrainedOn(
            np.bincount(self.labels).tolist(), len(self.speakers), seconds, rate, [False] * len(self.words)
        )
