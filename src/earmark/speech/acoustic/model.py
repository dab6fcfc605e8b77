"""What every acoustic model provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np

from earmark.arrays import Floats, Ints, Singles, spans
from earmark.parallel import ordered_map
from earmark.speech.alignment.lexicon import Lexicon, with_filler
from earmark.speech.features.clip import Clip
from earmark.speech.features.encoder import Encoder
from earmark.speech.stored import Stored

STATE_FEATURES = 8


class Match(NamedTuple):
    """How a stretch of sound matches one `word`, which lasts from its frame `start` to `stop`.

    `scores` has every word's log score. `gain` is this word's over no word, and `lead` over its nearest rival.
    For each frame of the stretch, `speech` has the probability of speech, now and just ahead, and `loudness` the
    amplitude. A model that keeps prototypes gives `similarities`, with a cosine for each state that was not skipped,
    and `states`, with a row of features for every state.
    """

    scores: Floats
    word: int
    gain: float
    lead: float
    start: int
    stop: int
    speech: Singles
    loudness: Singles
    similarities: Singles = np.ones(1, np.float32)
    states: Singles = np.zeros((1, STATE_FEATURES), np.float32)


@dataclass(frozen=True, eq=False)
class Typical:
    """For each word, what a take of it usually has: its gain, lead, length in frames and mean similarity."""

    gain: Singles
    lead: Singles
    frames: Singles
    similarity: Singles

    def select(self, words: Sequence[int]) -> Typical:
        return Typical(*(values[list(words)] for values in vars(self).values()))

    @staticmethod
    def restore(stored: Stored, words: int) -> Typical:
        return Typical(*(stored.numbers(name, (words,), 0.01) for name in ("gain", "lead", "frames", "similarity")))


class AcousticModel(ABC):
    """Scores the frames of its `encoder` in the states of its `lexicon`."""

    encoder: Encoder
    lexicon: Lexicon
    typical: Typical
    word_cost: ClassVar[float] = 0.0  # in a search, against words that were not said
    other_cost: ClassVar[float] = 0.0  # for each frame of speech that no word explains
    # Log odds that a transcribed word gains from a word right beside it. By default, such a word always passes.
    company: ClassVar[float] = 1e9
    batch: ClassVar[int] = 8  # clips that make a good piece of work for a thread

    @abstractmethod
    def frame_scores(self, frames: Singles) -> Singles:
        """(frames, the lexicon's columns): log-likelihood ratios against a pause."""

    def filled_scores(self, frames: Singles) -> Singles:
        """With the filler in the pause's column."""
        return with_filler(self.frame_scores(frames), self.other_cost)

    @abstractmethod
    def match(self, clips: Sequence[Clip], words: Ints | None = None) -> list[Match]:
        """Each clip with its own of `words`, or else with its top word."""

    def match_all(self, clips: Sequence[Clip]) -> list[Match]:
        """Each clip with its top word, a batch to a thread."""
        batches = [clips[span] for span in spans(len(clips), self.batch)]
        return list(chain.from_iterable(ordered_map(self.match, batches)))

    @abstractmethod
    def match_frames(self, frames: Singles, loudness: Singles, word: int) -> Match:
        """As `match`, for a stretch of a stream."""

    @abstractmethod
    def align(self, clip: Clip, word: int) -> Ints:
        """The most probable state of `word`, from 0, for each of the encoder's frames of the clip; -1 for a pause."""

    @abstractmethod
    def select(self, words: Sequence[int]) -> Self:
        """With only these words, in this order."""

    def sizes(self) -> dict[str, list[int]]:
        """Named sizes, such as the number of states, with one number for each word."""
        return {"states": self.lexicon.states.tolist()}

    @abstractmethod
    def stored(self) -> dict[str, Any]:
        """What a model file keeps of it."""


def lead_of(scores: Floats, word: int, alone: float) -> float:
    """A word's score less the best of the others' or, with no others, less `alone`."""
    rival = np.where(np.arange(len(scores)) == word, -np.inf, scores).max() if len(scores) > 1 else alone
    return cast(float, (scores[word] - rival).item())
