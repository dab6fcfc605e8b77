"""Scorers that give every frame a score for every state of every word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.hmm.sequences import bounds_of
from earmark.speech import stored
from earmark.speech.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.network.alignment import MOST_STATES
from earmark.speech.network.layers import Network
from earmark.speech.network.loss import SCALE
from earmark.speech.recipe import Clip, Judgement, Scorer

PADDING = 10  # scored frames of silence on each side of a clip, into which a word that was cut short may reach
_OTHER_COST = 0.5  # for each frame of speech that a word leaves unexplained
_CLOSE = 5.0  # in log odds
_WIDEST_PROFILE = 256


@dataclass(frozen=True, eq=False)
class FrameScorer(Scorer):
    """A clip on which two words come close is heard again in other `voices`: factors on its frequencies."""

    lexicon: Lexicon
    voices: ClassVar[Sequence[float]] = ()

    @property
    def profile_width(self) -> int:
        return min(self.lexicon.width - 1, _WIDEST_PROFILE)

    def judge(self, clips: Sequence[Clip], words: Ints | None = None) -> Judgement:
        parts = [self._clip_scores(clip.frames) for clip in clips]
        totals = self._totals(parts)
        is_close = (totals > totals.max(axis=1, keepdims=True) - _CLOSE).sum(axis=1) > 1
        for number in np.flatnonzero(is_close).tolist() if self.voices and words is None else ():
            others = [self._clip_scores(self._warped(clips[number].frames, voice)) for voice in self.voices]
            parts[number] = np.mean([parts[number], *others], axis=0)
            totals[number] = self._totals([parts[number]])[0]
        return self._judgement(parts, totals, totals.argmax(axis=1) if words is None else words)

    def judge_span(self, scores: Singles, powers: Singles, word: int) -> Judgement:
        parts = [np.pad(scores, ((0, max(self.lexicon.states.max() - len(scores), 0)), (0, 0)), "edge")]
        return self._judgement(parts, self._totals(parts), np.array([word]))

    def _totals(self, parts: list[Singles]) -> Floats:
        """Log odds against no word."""
        frames, bounds = np.concatenate(parts), bounds_of([len(part) for part in parts])
        no_word = np.add.reduceat(SCALE * np.logaddexp(0, frames[:, OTHER] / SCALE), bounds[:-1])
        return np.asarray(self.lexicon.word_scores(_with_filler(frames), bounds) - no_word[:, None])

    def _judgement(self, parts: list[Singles], totals: Floats, words: Ints) -> Judgement:
        paths = [self._states(part, word) for part, word in zip(parts, words.tolist(), strict=True)]
        profiles = [_profile(part[path >= 0], path[path >= 0]) for part, path in zip(parts, paths, strict=True)]
        return Judgement(totals, np.zeros(len(parts)), words, np.array([(path >= 0).sum() for path in paths]), profiles)

    def _states(self, scores: Singles, word: int) -> Ints:
        columns = self.lexicon.align(_with_filler(scores), np.array([0, len(scores)]), word)
        return np.asarray(np.maximum(columns - self.lexicon.firsts[word], -1))

    def align(self, clip: Clip, word: int) -> Ints:
        return self._states(self._clip_scores(clip.frames), word)[PADDING:][: len(clip.frames) // 2]

    def sizes(self) -> dict[str, list[int]]:
        return {"states": self.lexicon.states.tolist()}

    def _clip_scores(self, powers: Singles) -> Singles:
        after = max(2 * PADDING + len(powers) % 2, 2 * int(self.lexicon.states.max()) - len(powers))
        return self.frame_scores(np.pad(powers, ((2 * PADDING, after), (0, 0))))

    def _warped(self, powers: Singles, factor: float) -> Singles:
        bands = np.arange(len(centres := self.bank.centres_hz))
        sources = np.interp(centres * factor, centres, bands)
        return np.asarray(powers @ np.maximum(1 - abs(bands[:, None] - sources), 0).astype(np.float32))


def _with_filler(scores: Singles) -> Singles:
    """The pause around a word also takes other speech, at a cost."""
    filled = scores.copy()
    filled[:, PAUSE] = np.maximum(0, scores[:, OTHER] - _OTHER_COST)
    return filled


def _profile(scores: Singles, states: Ints) -> Singles:
    """Only the likelier half of a frame's columns counts: how unlikely the rest are is mostly noise."""
    ranked = np.sort(scores[:, OTHER:])  # far quicker than np.median
    raised = np.maximum(scores[:, OTHER:], (ranked + ranked[:, ::-1])[:, ranked.shape[1] // 2, None] / 2)
    means = np.add.reduceat(raised, np.flatnonzero(np.diff(states, prepend=-1))) / np.bincount(states)[:, None]
    means -= means.mean(axis=1, keepdims=True)
    if means.shape[1] > _WIDEST_PROFILE:  # folded, so that a model does not grow with the square of its words
        means = np.pad(means, ((0, 0), (0, -means.shape[1] % _WIDEST_PROFILE)))
        means = means.reshape(len(means), -1, _WIDEST_PROFILE).sum(axis=1)
    return np.asarray(means, np.float32)


def network_arrays(lexicon: Lexicon, weights: Sequence[Singles]) -> dict[str, Array]:
    return {"states": lexicon.states.astype(np.int16)} | {
        f"layers/{n}": m.astype(np.float16) for n, m in enumerate(weights)
    }


def restore_network(network: Network, arrays: Mapping[str, Array], word_count: int) -> tuple[Lexicon, list[Singles]]:
    lexicon = Lexicon(stored.counts(arrays, "states", word_count, 1, MOST_STATES))
    return lexicon, [
        stored.numbers(arrays, f"layers/{n}", shape, 100) for n, shape in enumerate(network.shapes(lexicon.width))
    ]
