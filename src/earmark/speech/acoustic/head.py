"""Words that a network was trained on, as in model files of versions 1 and 2. Its outputs are the frame scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from earmark.arrays import Floats, Ints, Singles, bounds_of
from earmark.speech.acoustic.frame_model import FrameModel, cosines, unit, word_span
from earmark.speech.acoustic.model import Match, Typical, lead_of
from earmark.speech.alignment.lexicon import OTHER, Lexicon
from earmark.speech.features.clip import Clip, EncodedClip
from earmark.speech.features.encoder import Encoder
from earmark.speech.stored import Stored

SCALE = 0.15  # from the network's logits to frame scores
MOST_STATES, WIDEST_PROFILE = 60, 256
_CLOSE = 5.0  # log odds
_SOFTNESS = 0.3  # of a frame score, between a pause and speech


@dataclass(frozen=True, eq=False)
class TrainedHead(FrameModel):
    """The network has outputs for words of `states` states each, of which the model `keeps` some.

    `profiles` has the mean frame scores in each state, or is None. Where two words come close, a clip's frames are
    averaged with those for its frequencies multiplied by each of the `warps`.
    """

    encoder: Encoder
    states: Ints
    keeps: Ints
    typical: Typical
    profiles: Singles | None
    warps: Sequence[float]

    other_cost = 0.5

    @cached_property
    def lexicon(self) -> Lexicon:  # type: ignore[override]
        return Lexicon(self.states[self.keeps])

    @cached_property
    def _rows(self) -> list[Ints]:
        """Each word's states, among all of the network's."""
        firsts = bounds_of(self.states)
        return [np.arange(firsts[word], firsts[word + 1]) for word in self.keeps]

    @cached_property
    def _columns(self) -> Ints:
        return np.concatenate([[0, 1], 2 + np.concatenate(self._rows)])

    def frame_scores(self, frames: Singles) -> Singles:
        return frames.take(self._columns, axis=1)

    def _encoded(self, clip: Clip) -> EncodedClip:
        encoded, encode = super()._encoded(clip), super()._encoded
        totals = self.lexicon.scores_of(self.filled_scores(encoded.frames))
        if (totals > totals.max() - _CLOSE).sum() < 2:
            return encoded
        others = [encode(replace(clip, powers=clip.powers @ self._warping(warp))).frames for warp in self.warps]
        return encoded._replace(frames=np.mean([encoded.frames, *others], axis=0))

    def _warping(self, factor: float) -> Singles:
        bands = np.arange(len(centres := self.encoder.bank.centres_hz))
        return np.asarray(
            np.maximum(1 - abs(bands[:, None] - np.interp(centres * factor, centres, bands)), 0), np.float32
        )

    def _no_word(self, filled: Singles) -> Singles:
        return np.asarray(SCALE * np.logaddexp(0, filled[:, OTHER] / SCALE))

    def _describe(self, frames: Singles, loudness: Singles, totals: Floats, word: int, states: Ints) -> Match:
        span, speech = word_span(states), 0.5 + 0.5 * np.tanh(frames[:, OTHER:].max(axis=1, keepdims=True) / _SOFTNESS)
        gains = float(totals[word]), lead_of(totals, word, 0)
        match = Match(
            totals, word, *gains, span.start, span.stop, speech.repeat(2, axis=1).astype(np.float32), loudness
        )
        if self.profiles is None:
            return match
        prototypes = unit(self.profiles[self._rows[word]] - self._centre)
        return match._replace(similarities=cosines(_profiles(frames[span]) - self._centre, states[span], prototypes))

    @cached_property
    def _centre(self) -> Singles:
        return np.asarray(np.mean(self.profiles, axis=0))  # type: ignore[arg-type]

    def select(self, words: Sequence[int]) -> Self:
        return replace(self, keeps=self.keeps[list(words)], typical=self.typical.select(words))

    def stored(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("states", "keeps", "profiles", "warps")}
        return {"kind": "head", "typical": vars(self.typical), **own}

    @staticmethod
    def restore(stored: Stored, encoder: Encoder, count: int) -> TrainedHead:
        states, warps = stored.counts("states", None, 1, MOST_STATES), [float(warp) for warp in stored["warps"]]
        if states.sum() + 2 != encoder.width or len(warps) > 2 or not all(0.5 < warp < 2 for warp in warps):
            raise ValueError("its network does not fit its words")
        shape = encoder.width - 2, min(encoder.width - 1, WIDEST_PROFILE)
        profiles = None if stored["profiles"] is None else stored.numbers("profiles", shape)
        keeps = stored.counts("keeps", count, 0, len(states) - 1)
        return TrainedHead(encoder, states, keeps, Typical.restore(stored.part("typical"), count), profiles, warps)


def _profiles(frames: Singles) -> Singles:
    """The likelier half of each frame's scores, centred, and folded to `WIDEST_PROFILE` columns."""
    raised = np.maximum(frames[:, OTHER:], np.median(frames[:, OTHER:], axis=1, keepdims=True))
    raised -= raised.mean(axis=1, keepdims=True)
    width = min(raised.shape[1], WIDEST_PROFILE)
    return np.asarray(
        np.pad(raised, ((0, 0), (0, -raised.shape[1] % width))).reshape(len(frames), -1, width).sum(axis=1)
    )
