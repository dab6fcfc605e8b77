"""Words as chains of states: their likelihoods and forced alignment, from any acoustic model's frame scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.hmm import trellis
from earmark.hmm.chain import Chain
from earmark.hmm.evidence import Evidence
from earmark.hmm.sequences import bounds_of, spans

PAUSE, OTHER = 0, 1  # the columns for silence or noise, and for speech that is not one of the words
_FRAMES_AT_ONCE = 4000  # stay in cache


class Moves(NamedTuple):
    """The weights of staying in a state of a word and of skipping the next, where moving on has weight 1."""

    stay: float = 1.0
    skip: float = 0.0


def with_filler(scores: Singles, cost: float = 0.0) -> Singles:
    """The filler model: the pause's column also takes other speech, at a `cost` for each frame."""
    filled = scores.copy()
    filled[:, PAUSE] = np.maximum(scores[:, OTHER] - cost, 0)
    return filled


@lru_cache(maxsize=256)
def _chain(sizes: tuple[int, ...], moves: Moves) -> Chain:
    """Words of these numbers of states in a row, between optional pauses. Every weight is halved, to stay below 1."""
    pauses = bounds_of(np.add(sizes, 1))
    places = np.arange(count := pauses[-1] + 1)
    is_pause = np.isin(places, pauses)
    is_inside = ~(is_pause[:-2] | is_pause[1:-1] | is_pause[2:])
    skips = np.diag(is_pause[1:-1] + moves.skip * is_inside, 2)
    transitions = np.diag(np.where(is_pause, 1, moves.stay)) + np.eye(count, k=1) + skips
    return Chain(np.where(places < 2, 1.0, 0.0), transitions / 2, places >= count - 2)


def _evidence(scores: Array, columns: Ints, linear: bool) -> Evidence:
    """With a row of `columns` for each of several words, the frames come once for each, end to end."""
    chosen = np.ascontiguousarray(scores.take(columns, axis=1).swapaxes(0, -2), np.float64)
    evidence = Evidence.blank(chosen.size // columns.shape[-1], columns.shape[-1], linear)
    evidence.fill(slice(None), chosen.reshape(evidence.logs.shape))
    return evidence


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Frame scores have columns for `PAUSE` and `OTHER`, and then one for each of the `states` of each word."""

    states: Ints
    moves: Moves = field(default_factory=Moves)

    @cached_property
    def firsts(self) -> Ints:
        """Each word's first column and, last, the number of columns."""
        return 2 + bounds_of(self.states)

    @property
    def width(self) -> int:
        return int(self.firsts[-1])

    def columns(self, words: Sequence[int]) -> Ints:
        """Of the words' states in a row, with a pause before, between and after them."""
        own = ([*range(*self.firsts[word : word + 2].tolist()), PAUSE] for word in words)
        return np.array([PAUSE, *(column for columns in own for column in columns)])

    @cached_property
    def shortest(self) -> Ints:
        """The fewest frames in which each word can be said."""
        return self.states // 2 + 1 if self.moves.skip else self.states

    @cached_property
    def _by_size(self) -> list[tuple[Ints, Ints]]:
        """Words that have the same number of states, and their columns."""
        groups = (np.flatnonzero(self.states == size) for size in np.unique(self.states))
        return [(words, np.array([self.columns([word]) for word in words.tolist()])) for words in groups]

    def word_scores(self, scores: Array, bounds: Ints) -> Floats:
        """(clips, words): the log of the sum over a word's paths, for the clips into which `bounds` cuts the frames."""
        totals, frames = np.empty((len(self.states), len(bounds) - 1)), len(scores)
        # Words of one size share a chain, so the engine can take each as more sequences in one call.
        for words, columns in self._by_size:
            chain = _chain((columns.shape[1] - 2,), self.moves)
            for some in spans(len(words), max(_FRAMES_AT_ONCE // frames, 1)):
                count = some.stop - some.start
                own = np.append(np.arange(count)[:, None] * frames + bounds[:-1], count * frames)
                trellis.score(
                    chain, chain.ends, _evidence(scores, columns[some], True), own, out := np.empty(len(own) - 1)
                )
                totals[words[some]] = out.reshape(count, -1)
        return np.asarray(totals.T + (np.diff(bounds)[:, None] - 1) * np.log(2))

    def align(self, scores: Array, words: Sequence[int]) -> Ints:
        """Forced alignment: each frame's place, among `columns(words)`, on the best path through the words."""
        evidence, path = _evidence(scores, self.columns(words), False), np.empty(len(scores), np.int64)
        trellis.best_paths(self._chain_of(words), evidence, np.array([0, len(scores)]), np.empty(1), path)
        return path

    def states_of(self, scores: Array, word: int) -> Ints:
        """As `align`, for one word: each frame's state in it, from 0, or -1 outside it."""
        places = self.align(scores, [word])
        return np.where(places > self.states[word], -1, places - 1)

    def posteriors(self, scores: Array, words: Sequence[int]) -> Floats:
        """As `align`, but the probability of each place, as (frames, places)."""
        shares = np.empty((len(scores), len(columns := self.columns(words))))
        trellis.smooth(
            self._chain_of(words), _evidence(scores, columns, True), np.array([0, len(scores)]), np.empty(1), shares
        )
        return shares

    def _chain_of(self, words: Sequence[int]) -> Chain:
        return _chain(tuple(self.states[list(words)].tolist()), self.moves)
