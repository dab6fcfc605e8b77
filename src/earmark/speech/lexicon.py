"""Words as chains of states, scored on the engine from any recipe's frame scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm import trellis
from earmark.hmm.chain import Chain
from earmark.hmm.evidence import Evidence
from earmark.hmm.sequences import bounds_of, spans

PAUSE, OTHER = 0, 1  # the columns for silence or noise, and for speech that is not one of the words
_FRAMES_AT_ONCE = 4000  # stay in cache


@cache
def _chain(states: int) -> Chain:
    """A word between optional pauses. Every move is equally likely, so the frames alone decide."""
    places = np.arange(states + 2)
    return Chain(np.where(places < 2, 1.0, 0.0), (np.eye(states + 2) + np.eye(states + 2, k=1)) / 2, places >= states)


def evidence_of(scores: Array, columns: Ints, linear: bool = True) -> Evidence:
    """With a row of `columns` for each of several words, the frames come once for each, end to end."""
    chosen = np.ascontiguousarray(scores.take(columns, axis=1).swapaxes(0, -2), np.float64).reshape(
        -1, columns.shape[-1]
    )
    evidence = Evidence.blank(len(chosen), chosen.shape[1], linear)
    evidence.fill(slice(None), chosen)
    return evidence


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Frame scores have columns for `PAUSE` and `OTHER`, and then one for each of the `states` of each word.

    `bounds` cuts the frames into clips, each at least as long as the longest word.
    """

    states: Ints

    @cached_property
    def firsts(self) -> Ints:
        """Each word's first column and, last, the number of columns."""
        return 2 + bounds_of(self.states)

    @property
    def width(self) -> int:
        return int(self.firsts[-1])

    @cached_property
    def columns(self) -> Sequence[Ints]:
        """Each word's, with its pauses."""
        return [
            np.array([PAUSE, *range(first, first + n), PAUSE])
            for first, n in zip(self.firsts, self.states, strict=False)
        ]

    @cached_property
    def _by_size(self) -> list[tuple[Ints, Ints]]:
        """Words that have the same number of states, and their columns."""
        groups = (np.flatnonzero(self.states == size) for size in np.unique(self.states))
        return [(words, np.array([self.columns[word] for word in words.tolist()])) for words in groups]

    def word_scores(self, scores: Array, bounds: Ints) -> Floats:
        """(clips, words): the log of the sum, over a word's paths, of the product of the frames' scores."""
        totals, frames = np.empty((len(self.states), len(bounds) - 1)), len(scores)
        # Words of one size share a chain, so the engine can take each as more sequences in one call.
        for words, columns in self._by_size:
            for some in spans(len(words), max(_FRAMES_AT_ONCE // frames, 1)):
                count = some.stop - some.start
                own = np.append(np.arange(count)[:, None] * frames + bounds[:-1], count * frames)
                chain, out = _chain(columns.shape[1] - 2), np.empty(len(own) - 1)
                trellis.score(chain, chain.ends, evidence_of(scores, columns[some]), own, out)
                totals[words[some]] = out.reshape(count, -1)
        return np.asarray(totals.T + (np.diff(bounds)[:, None] - 1) * np.log(2))

    def occupancy(self, scores: Array, word: int) -> Floats:
        """For one clip, (frames, the word's states): the derivative of the word's score by its columns."""
        columns, bounds = self.columns[word], np.array([0, len(scores)])
        shares = np.empty((len(scores), len(columns)))
        trellis.smooth(_chain(len(columns) - 2), evidence_of(scores, columns), bounds, np.empty(1), shares)
        return shares[:, 1:-1]

    def align(self, scores: Array, bounds: Ints, word: int) -> Ints:
        """Each frame's column on the word's best path."""
        columns, path = self.columns[word], np.empty(len(scores), np.int64)
        trellis.best_paths(
            _chain(len(columns) - 2), evidence_of(scores, columns), bounds, np.empty(len(bounds) - 1), path
        )
        return columns[path]
