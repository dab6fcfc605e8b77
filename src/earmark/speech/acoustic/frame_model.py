"""Acoustic models that score a whole clip as they score a stream: frame by frame."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from earmark.arrays import Floats, Ints, Singles, bounds_of
from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.features.clip import PADDING, Clip, EncodedClip
from earmark.traceable import arange


class FrameModel(AcousticModel):
    def match(self, clips: Sequence[Clip], words: Ints | None = None) -> list[Match]:
        return self.match_encoded([self._encoded(clip) for clip in clips], words)

    def match_encoded(self, encoded: Sequence[EncodedClip], words: Ints | None = None) -> list[Match]:
        return self.match_stretches([each.frames for each in encoded], [each.loudness() for each in encoded], words)

    def match_frames(self, frames: Singles, loudness: Singles, word: int) -> Match:
        filled = self.filled_scores(frames)
        return self._match(frames, loudness, filled, self.lexicon.scores_of(filled), word)

    def align(self, clip: Clip, word: int) -> Ints:
        encoded, stride = self._encoded(clip), self.encoder.stride
        states = self.lexicon.states_of(self.filled_scores(encoded.frames), word)
        return np.pad(states, (encoded.first, len(clip.powers)), constant_values=-1)[PADDING // stride :][
            : len(clip.powers) // stride
        ]

    def _encoded(self, clip: Clip) -> EncodedClip:
        return EncodedClip.of(clip, self.encoder, int(self.lexicon.shortest.max()))

    def match_stretches(
        self, stretches: Sequence[Singles], loudness: Sequence[Singles], words: Ints | None = None
    ) -> list[Match]:
        frames, bounds = np.concatenate(stretches), bounds_of(list(map(len, stretches)))
        scores = self.lexicon.word_scores(filled := self.filled_scores(frames), bounds)
        chosen = (scores.argmax(axis=1) if words is None else words).tolist()
        return [
            self._match(stretches[number], loudness[number], filled[first:stop], scores[number], chosen[number])
            for number, (first, stop) in enumerate(pairwise(bounds.tolist()))
        ]

    def _match(self, frames: Singles, loudness: Singles, filled: Singles, scores: Floats, word: int) -> Match:
        totals = scores - self._no_word(filled).sum()
        return self._describe(frames, loudness, totals, word, self.lexicon.states_of(filled, word))

    @abstractmethod
    def _no_word(self, filled: Singles) -> Singles:
        """Each frame's score if no word is said."""

    @abstractmethod
    def _describe(self, frames: Singles, loudness: Singles, totals: Floats, word: int, states: Ints) -> Match:
        """`totals` has each word's log odds against no word, and `states` is the alignment with `word`."""


def word_span(states: Ints) -> slice:
    """The frames of an alignment that are not pause."""
    inside = np.flatnonzero(states >= 0)
    return slice(inside[0].item(), inside[-1].item() + 1)


def state_sums(rows: Singles, states: Ints, count: int) -> Singles:
    """The sum of the rows that are aligned with each of `count` states."""
    return np.equal(arange(0, count)[:, None], states).astype(np.float32) @ rows


def unit(rows: Singles) -> Singles:
    return cast(Singles, rows / (np.sqrt(np.vecdot(rows, rows))[..., None] + np.float32(1e-9)))


def cosines(rows: Singles, states: Ints, prototypes: Singles) -> Singles:
    """For each state that has rows, the cosine between their mean and its unit prototype, of (..., states, width)."""
    means = unit(state_sums(rows, states, prototypes.shape[-2]))
    return np.asarray((means * prototypes).sum(axis=-1)[..., means.any(axis=1)])
