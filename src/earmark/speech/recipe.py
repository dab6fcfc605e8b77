"""What every recipe provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.audio.sound import Sound
from earmark.progress import Progress


@dataclass(frozen=True)
class Clip:
    """A recording as a recipe hears it: `frames` is (frames, features), the first of them `start` seconds in."""

    frames: Singles
    start: float = 0.0


@dataclass(frozen=True)
class Lesson:
    """`labels` numbers each clip's word, and `groups` its speaker or, unless `by_speaker`, its take."""

    words: tuple[str, ...]
    clips: Sequence[Clip]
    labels: Ints
    groups: Ints
    by_speaker: bool

    @property
    def word_count(self) -> int:
        return len(self.words)

    def takes_of(self, word: int) -> list[Clip]:
        return [self.clips[take] for take in np.flatnonzero(self.labels == word).tolist()]

    def select(self, chosen: Array) -> "Lesson":
        """The part where the mask `chosen` is true."""
        clips = [clip for clip, keep in zip(self.clips, chosen, strict=True) if keep]
        return Lesson(self.words, clips, self.labels[chosen], self.groups[chosen], self.by_speaker)


class Scorer(ABC):
    """What a recipe has learned."""

    @abstractmethod
    def word_scores(self, clips: Sequence[Clip]) -> Floats:
        """Each clip's log score under each word, as (clips, words)."""

    @abstractmethod
    def align(self, clip: Clip, word: int) -> Ints:
        """The most probable state of `word`, from 0, for each of the clip's frames."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """Everything that `Recipe.restore` needs."""

    @abstractmethod
    def sizes(self) -> dict[str, list[int]]:
        """Named sizes, such as the number of states, with one number for each word."""


@dataclass(frozen=True)
class Recipe(ABC):
    """A way to learn words. A subclass's fields are its options, and are saved with the model."""

    name: ClassVar[str]
    frame_seconds: ClassVar[float]
    seed: int = 0

    @abstractmethod
    def analyse(self, sound: Sound) -> Clip | None:
        """None for silence."""

    @abstractmethod
    def fit(self, lesson: Lesson, progress: Progress) -> Scorer: ...

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array], word_count: int) -> Scorer:
        """The inverse of `Scorer.arrays`. Raises ValueError unless every shape and value is sound."""
