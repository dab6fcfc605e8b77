"""What every recipe provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from earmark.arrays import Array, Bools, Floats, Ints, Singles
from earmark.audio.endpoints import find_speech
from earmark.audio.sound import RATE, Sound
from earmark.audio.spectrum import FRAME_SECONDS, Bank
from earmark.errors import EarmarkError
from earmark.hmm.sequences import spans
from earmark.parallel import ordered_map
from earmark.progress import Progress
from earmark.speech.lexicon import Lexicon


@dataclass(frozen=True)
class Clip:
    """A recording as a recipe hears it: `frames` is (frames, features), the first of them `start` seconds in."""

    frames: Singles
    start: float = 0.0
    spoken: int = 0  # frames of speech
    contrast: float = math.inf  # decibels from its background to its peak
    rate: float = RATE  # at which it was recorded


def whole_clip(sound: Sound, bank: Bank) -> Clip | None:
    """Every frame's mel powers, or None for silence."""
    powers = bank.powers(sound.at_rate())
    part, contrast = find_speech(powers)
    return Clip(powers, 0.0, part.stop - part.start, contrast, sound.rate) if part else None


def check_effort(effort: float) -> None:
    if not (isinstance(effort, int | float) and 0.01 <= effort <= 100):
        raise EarmarkError(f"effort must be from 0.01 to 100, not {effort!r}.")


@dataclass(frozen=True)
class Lesson:
    """`labels` numbers each clip's word, and `groups` its speaker or, unless `by_speaker`, its take."""

    words: tuple[str, ...]
    clips: Sequence[Clip]
    labels: Ints
    groups: Ints
    by_speaker: bool
    noise: Sequence[Sound] = ()  # of the user's room
    others: Sequence[Sound] = ()  # speech that is not one of the words
    origins: Sequence[tuple[Path, int] | None] = ()  # for a word cut from a transcript: which, and its place there

    @property
    def word_count(self) -> int:
        return len(self.words)

    @property
    def rate(self) -> float:
        """The sample rate that all but a few of the clips are within, up to `RATE`."""
        return min(float(np.quantile([clip.rate for clip in self.clips], 0.8, method="higher")), RATE)

    def takes_of(self, word: int) -> list[Clip]:
        return [self.clips[take] for take in np.flatnonzero(self.labels == word).tolist()]

    def select(self, chosen: Array) -> "Lesson":
        """The part where the mask `chosen` is true."""
        clips = [clip for clip, keep in zip(self.clips, chosen, strict=True) if keep]
        return replace(
            self,
            clips=clips,
            labels=self.labels[chosen],
            groups=self.groups[chosen],
            origins=list(compress(self.origins, chosen)),
        )


@dataclass(frozen=True)
class Pace:
    """How a scorer takes a stream. A scored frame is `stride` frames of mel powers, and the rest count those.

    It scores `step` frames at a time, hearing `behind` and `ahead` around them. If it `is_exact`, it would give the
    same scores for longer steps.
    """

    stride: int
    behind: int
    ahead: int
    step: int
    is_exact: bool = False

    @property
    def frame_seconds(self) -> float:
        return self.stride * FRAME_SECONDS

    def frames(self, seconds: float) -> int:
        return round(seconds / self.frame_seconds)

    @property
    def delay(self) -> float:
        """The longest that a frame waits for its scores, in seconds."""
        return (self.ahead + self.step) * self.frame_seconds


@dataclass(frozen=True)
class Judgement:
    """Each clip's log score under each word, as (clips, words), and its log score as no word.

    The rest are about one of the `words` for each clip: the `frames` that it lasts and, from a scorer that has them,
    its profile, which is the frame scores' average in each of its states, as (states, the scorer's `profile_width`).
    """

    scores: Floats
    no_word: Floats
    words: Ints
    frames: Ints
    profiles: Sequence[Singles] = ()

    @staticmethod
    def join(parts: Sequence["Judgement"]) -> "Judgement":
        return Judgement(
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.no_word for part in parts]),
            np.concatenate([part.words for part in parts]),
            np.concatenate([part.frames for part in parts]),
            [profile for part in parts for profile in part.profiles],
        )

    def gains(self) -> Floats:
        """(2, clips): how far each clip's word is ahead of no word, and of the best other word."""
        is_own = np.arange(self.scores.shape[1]) == self.words[:, None]
        rivals = np.where(is_own, -np.inf, self.scores).max(axis=1) if self.scores.shape[1] > 1 else self.no_word
        return np.array([self.scores[is_own] - self.no_word, self.scores[is_own] - rivals])


class Scorer(ABC):
    """What a recipe has learned."""

    lexicon: Lexicon
    bank: ClassVar[Bank]
    pace: ClassVar[Pace]
    word_cost: ClassVar[float] = 0.0  # in a transcript, against words that were not said
    batch: ClassVar[int] = 8  # clips that make a good piece of work for a thread

    @property
    def profile_width(self) -> int:
        return 0

    @abstractmethod
    def judge(self, clips: Sequence[Clip], words: Ints | None = None) -> Judgement:
        """About the given `words`, or else each clip's top word."""

    @abstractmethod
    def frame_scores(self, powers: Singles) -> Singles:
        """For a stretch of a stream: (scored frames, the lexicon's columns), relative to the pause."""

    @abstractmethod
    def judge_span(self, scores: Singles, powers: Singles, word: int) -> Judgement:
        """As `judge`, for one stretch of a stream, given both its frame scores and its powers."""

    def judge_all(self, clips: Sequence[Clip], words: Ints | None = None) -> Judgement:
        """As `judge`, a batch to a thread."""

        def judge(batch: slice) -> Judgement:
            return self.judge(clips[batch], None if words is None else words[batch])

        return Judgement.join(list(ordered_map(judge, spans(len(clips), self.batch))))

    def prepare(self) -> None:  # noqa: B027 (most scorers need nothing)
        """Fetch whatever scoring needs beyond the model file."""

    @abstractmethod
    def align(self, clip: Clip, word: int) -> Ints:
        """The most probable state of `word`, from 0, for each scored frame of the clip; -1 for a pause."""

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
    strictness: ClassVar[float] = 0.63  # the share of a usual take's strength that a word needs to be accepted
    seed: int = 0

    def for_training(self) -> Self:
        """Check, before any long work, that training can go ahead, and settle what the options leave open."""
        return self

    def shareable_options(self) -> dict[str, Any]:
        return asdict(self)

    @abstractmethod
    def analyse(self, sound: Sound) -> Clip | None:
        """None for silence."""

    @abstractmethod
    def fit(self, lesson: Lesson, held_out: Bools, progress: Progress) -> tuple[Scorer, Scorer]:
        """A scorer that has heard every take, and a trial one that has not heard those `held_out`."""

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array], word_count: int) -> Scorer:
        """The inverse of `Scorer.arrays`. Raises ValueError unless every shape and value is sound."""
