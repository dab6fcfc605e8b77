"""Words learned in closed form: a state is the mean direction of its frames, and scores a frame by their product."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from earmark.arrays import Floats, Ints, Singles
from earmark.speech.acoustic.frame_model import FrameModel, state_sums, unit, word_span
from earmark.speech.acoustic.model import Match, Typical, lead_of
from earmark.speech.acoustic.state_fits import COSINE, LOG_FRAMES, state_fits
from earmark.speech.acoustic.vectors import (
    CONCENTRATION,
    MOVES,
    certainty_of,
    prototypes_of,
    speech_probability,
    vector_scores,
    vectors_of,
)
from earmark.speech.acoustic.word_statistics import WordStatistics, restore_words, stored_words
from earmark.speech.alignment.lexicon import PAUSE, Lexicon
from earmark.speech.features.clip import levels_of, relative_amplitudes
from earmark.speech.features.encoder import Encoder
from earmark.speech.stored import Stored
from earmark.traceable import arange, choose, look_up

_SCATTER_PRIOR = 300  # takes, with which the scatter within states is trusted half
_VARIANT_PRIOR = 3  # takes' worth of the whole word, in each of its variants
_PRIOR_SIMILARITY = 0.7  # between a take and its word's other takes, which counts as one take


@dataclass(frozen=True, eq=False)
class Prototypes(FrameModel):
    """A state has a prototype for each variant of its word, and the nearest counts.

    `scatter` is the sum, over all takes, of the mean outer product of a frame's distance from its state's prototype.
    """

    encoder: Encoder
    words: Sequence[WordStatistics]
    scatter: Singles

    word_cost = 1.0
    company = 3.0

    @cached_property
    def lexicon(self) -> Lexicon:  # type: ignore[override]
        return Lexicon(np.array([word.sums.shape[1] for word in self.words]), MOVES)

    @cached_property
    def typical(self) -> Typical:  # type: ignore[override]
        frames = np.exp([word.log_frames / word.takes for word in self.words], dtype=np.float32)
        similarity = [(word.similarity + _PRIOR_SIMILARITY) / (word.compared + 1) for word in self.words]
        gain = frames * np.float32(CONCENTRATION)
        return Typical(gain, gain, frames, np.maximum(similarity, 0.01, dtype=np.float32))

    @cached_property
    def _whitening(self) -> Singles:
        """Within-class covariance normalisation: it shrinks the directions in which takes of one word differ."""
        takes, size = sum(word.takes for word in self.words), len(self.scatter)
        covariance = takes * size * self.scatter / (np.trace(self.scatter) + 1e-9) + _SCATTER_PRIOR * np.eye(size)
        return np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(covariance)).T, np.float32)

    def _whitened(self, vectors: Singles) -> Singles:
        return np.concatenate(
            [unit(vectors[..., :-1] @ self._whitening) * certainty_of(vectors), vectors[..., -1:]], axis=-1
        )

    @cached_property
    def _prototypes(self) -> Singles:
        """(variants, width, the states of all words). A word with fewer variants than another repeats its own."""
        variants = np.arange(max(len(word.sums) for word in self.words))
        sums = (word.sums + _VARIANT_PRIOR / word.takes * word.sums.sum(axis=0) for word in self.words)
        return np.concatenate([prototypes_of(self._whitened(own))[variants % len(own)] for own in sums], 1).mT.copy()

    @cached_property
    def _lengths(self) -> Singles:
        return np.concatenate([word.lengths for word in self.words])

    @cached_property
    def _impostors(self) -> Singles | None:
        """(the states of all words, width), with zeros for a word that has none."""
        if not any(word.impostors.any() for word in self.words):
            return None
        return np.concatenate([prototypes_of(self._whitened(word.impostors)) for word in self.words])

    def frame_scores(self, frames: Singles) -> Singles:
        vectors = self._whitened(vectors_of(frames))
        return vector_scores(vectors, (vectors @ self._prototypes).max(axis=0))

    def _no_word(self, filled: Singles) -> Singles:
        return filled[:, PAUSE]

    def _describe(self, frames: Singles, loudness: Singles, totals: Floats, word: int, states: Ints) -> Match:
        span, gain, firsts = word_span(states), totals[word].item(), self.lexicon.firsts - self.lexicon.firsts[0]
        vectors, path = self._whitened(vectors_of(frames[span])), states[span]
        own = arange(look_up(firsts, word), look_up(firsts, word + 1))
        prototypes, lead = look_up(self._prototypes, own, 2).swapaxes(1, 2), np.minimum(lead_of(totals, word, 0), gain)
        if (impostors := self._impostors) is not None:  # a rival on the word's own path
            rival = look_up(impostors, own)
            advantage = CONCENTRATION * np.vecdot(vectors, (prototypes - rival)[:, path]).max(axis=0).sum()
            lead = choose(rival.any(), np.minimum(lead, advantage), lead)
        levels = levels_of(relative_amplitudes(loudness, span)[span])
        fits = state_fits(vectors, levels, path, prototypes, look_up(self._lengths, own))
        speech, similarities = speech_probability(frames), fits[:, COSINE][fits[:, LOG_FRAMES] > 0]
        return Match(totals, word, gain, lead.item(), span.start, span.stop, speech, loudness, similarities, fits)

    def with_impostors(self, impostors: Iterable[tuple[int, Singles, float]]) -> Self:
        """Each is a word, the frames of other sound that was taken for it, and a weight. That becomes its rival."""
        words = list(self.words)
        for word, frames, weight in impostors:
            states = self.lexicon.states_of(self.filled_scores(frames), word)
            sums = weight * state_sums(vectors_of(frames), states, self.lexicon.states[word])
            words[word] = replace(words[word], impostors=words[word].impostors + sums)
        return replace(self, words=words)

    def select(self, words: Sequence[int]) -> Self:
        return replace(self, words=[self.words[word] for word in words])

    def stored(self) -> dict[str, Any]:
        return {"kind": "prototypes", "scatter": self.scatter, **stored_words(self.words)}

    @staticmethod
    def restore(stored: Stored, encoder: Encoder, count: int) -> Prototypes:
        size = encoder.width - 2
        model = Prototypes(encoder, restore_words(stored, count, size + 1), stored.numbers("scatter", (size, size)))
        if not np.isfinite(model._whitening).all():  # which raises a ValueError too, unless it is a covariance
            raise ValueError("its scatter makes no sense")
        return model
