"""Words as chains of states, scored on the engine from any recipe's frame scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm import trellis
from earmark.hmm.chain import Chain
from earmark.hmm.evidence import Evidence
from earmark.hmm.sequences import bounds_of

PAUSE, OTHER = 0, 1  # the columns for silence or noise, and for speech that is not one of the words


@cache
def _chain(states: int) -> Chain:
    """A word between optional pauses. Every move is equally likely, so the frames alone decide."""
    places = np.arange(states + 2)
    return Chain(np.where(places < 2, 1.0, 0.0), (np.eye(states + 2) + np.eye(states + 2, k=1)) / 2, places >= states)


def evidence_of(scores: Array, columns: Ints, linear: bool = True) -> Evidence:
    evidence = Evidence.blank(len(scores), len(columns), linear)
    evidence.fill(slice(None), scores.take(columns, axis=1))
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

    def word_scores(self, scores: Array, bounds: Ints) -> Floats:
        """(clips, words): the log of the sum, over a word's paths, of the product of the frames' scores."""
        totals = np.empty((len(self.states), len(bounds) - 1))
        for columns, out in zip(self.columns, totals, strict=True):
            chain = _chain(len(columns) - 2)
            trellis.score(chain, chain.ends, evidence_of(scores, columns), bounds, out)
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
