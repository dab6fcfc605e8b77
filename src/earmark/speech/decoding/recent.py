"""The last few seconds of a stream."""

import numpy as np

from earmark.arrays import Singles
from earmark.speech.lexicon import OTHER
from earmark.speech.recipe import Scorer

_SOFTNESS = 0.3  # of a frame score, between a pause and speech
_AS_LOUD = (-16, -6), (0, 1)  # decibels against a word, and how far a frame then counts as its speaker's


class Recent:
    """Scores and mel powers, addressed by scored frames from the start of the stream."""

    def __init__(self, scorer: Scorer) -> None:
        self._scores = np.empty((0, scorer.lexicon.width), np.float32)
        self._powers = np.empty((0, scorer.pace.stride, len(scorer.bank.centres_hz)), np.float32)
        self._start = self.stop = 0

    def extend(self, scores: Singles, powers: Singles) -> None:
        self._scores = np.concatenate([self._scores, scores])
        self._powers = np.concatenate([self._powers, powers.reshape(len(scores), -1, powers.shape[1])])
        self.stop += len(scores)

    def forget(self, before: int) -> None:
        if (count := before - self._start) > 0:
            self._scores, self._powers, self._start = self._scores[count:], self._powers[count:], before

    def scores(self, start: int, stop: int) -> Singles:
        return self._scores[start - self._start : stop - self._start]

    def powers(self, start: int, stop: int) -> Singles:
        return self._powers[start - self._start : stop - self._start].reshape(-1, self._powers.shape[2])

    def talk(self, start: int, stop: int, word: tuple[int, int]) -> float:
        """How many of these frames are speech about as loud as the frames of `word`. A distant crowd is not."""
        levels, own = (
            self._powers[a - self._start : b - self._start].sum(axis=(1, 2)) + 1e-20 for a, b in ((start, stop), word)
        )
        is_speech = 0.5 + 0.5 * np.tanh(self.scores(start, stop)[:, OTHER:].max(axis=1) / _SOFTNESS)
        return float(is_speech @ np.interp(10 * np.log10(levels / np.sort(own)[len(own) * 4 // 5]), *_AS_LOUD))
