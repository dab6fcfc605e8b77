"""Scorers that give every frame a score for every state of every word."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.hmm.sequences import Sequences
from earmark.speech.alignment import MOST_STATES
from earmark.speech.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.network.layers import Network
from earmark.speech.network.loss import SCALE
from earmark.speech.recipe import Clip, Scorer
from earmark.speech import stored

PADDING = 10  # scored frames of silence on each side of a clip, into which a word that was cut short may reach
_OTHER_COST = 0.5  # for each frame of speech that a word leaves unexplained


@dataclass(frozen=True, eq=False)
class FrameScorer(Scorer):
    lexicon: Lexicon

    @abstractmethod
    def frame_scores(self, powers: Singles) -> Singles:
        """(frames / 2, columns), relative to `PAUSE`, for an even number of frames of mel powers."""

    def judge(self, clips: Sequence[Clip]) -> tuple[Floats, Floats]:
        """Scores are log odds against no word."""
        scores = Sequences.join([self._clip_scores(clip) for clip in clips])
        frames = scores.frames[:]
        no_word = np.add.reduceat(SCALE * np.logaddexp(0, frames[:, OTHER] / SCALE), scores.bounds[:-1])
        frames[:, PAUSE] = np.maximum(0, frames[:, OTHER] - _OTHER_COST)
        return self.lexicon.word_scores(frames, scores.bounds) - no_word[:, None], np.zeros(len(clips))

    def align(self, clip: Clip, word: int) -> Ints:
        scores = self._clip_scores(clip)
        columns = self.lexicon.align(scores, np.array([0, len(scores)]), word)[PADDING:][: len(clip.frames) // 2]
        return np.maximum(columns - self.lexicon.firsts[word], -1)  # type: ignore[no-any-return]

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
