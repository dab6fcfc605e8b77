"""Scorers that give every frame a score for every state of every word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.hmm.sequences import bounds_of
from earmark.speech import stored
from earmark.speech.alignment import MOST_STATES
from earmark.speech.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.network.layers import Network
from earmark.speech.network.loss import SCALE
from earmark.speech.recipe import Clip, Scorer

PADDING = 10  # scored frames of silence on each side of a clip, into which a word that was cut short may reach
_OTHER_COST = 0.5  # for each frame of speech that a word leaves unexplained


@dataclass(frozen=True, eq=False)
class FrameScorer(Scorer):
    lexicon: Lexicon

    def judge(self, clips: Sequence[Clip]) -> tuple[Floats, Floats]:
        return self._judge([self._clip_scores(clip) for clip in clips])

    def judge_span(self, scores: Singles, powers: Singles) -> tuple[Floats, Floats]:
        return self._judge([np.pad(scores, ((0, max(self.lexicon.states.max() - len(scores), 0)), (0, 0)), "edge")])

    def _judge(self, parts: list[Singles]) -> tuple[Floats, Floats]:
        """Scores are log odds against no word."""
        frames, bounds = np.concatenate(parts), bounds_of([len(part) for part in parts])
        no_word = np.add.reduceat(SCALE * np.logaddexp(0, frames[:, OTHER] / SCALE), bounds[:-1])
        frames[:, PAUSE] = np.maximum(0, frames[:, OTHER] - _OTHER_COST)
        return self.lexicon.word_scores(frames, bounds) - no_word[:, None], np.zeros(len(parts))

    def align(self, clip: Clip, word: int) -> Ints:
        scores = self._clip_scores(clip)
        columns = self.lexicon.align(scores, np.array([0, len(scores)]), word)[PADDING:][: len(clip.frames) // 2]
        return np.asarray(np.maximum(columns - self.lexicon.firsts[word], -1))

    def sizes(self) -> dict[str, list[int]]:
        return {"states": self.lexicon.states.tolist()}

    def _clip_scores(self, clip: Clip) -> Singles:
        after = max(2 * PADDING + len(clip.frames) % 2, 2 * int(self.lexicon.states.max()) - len(clip.frames))
        return self.frame_scores(np.pad(clip.frames, ((2 * PADDING, after), (0, 0))))


def network_arrays(lexicon: Lexicon, weights: Sequence[Singles]) -> dict[str, Array]:
    return {"states": lexicon.states.astype(np.int16)} | {
        f"layers/{n}": m.astype(np.float16) for n, m in enumerate(weights)
    }


def restore_network(network: Network, arrays: Mapping[str, Array], word_count: int) -> tuple[Lexicon, list[Singles]]:
    lexicon = Lexicon(stored.counts(arrays, "states", word_count, 1, MOST_STATES))
    return lexicon, [
        stored.numbers(arrays, f"layers/{n}", shape, 100) for n, shape in enumerate(network.shapes(lexicon.width))
    ]
