"""Words as chains of states: their likelihoods and forced alignment, from any acoustic model's frame scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles, bounds_of, spans
from earmark.hmm import engine
from earmark.hmm.engine import Chain
from earmark.traceable import look_up, primitive

PAUSE, OTHER = 0, 1  # the columns for silence or noise, and for speech that is not one of the words
_FRAMES_AT_ONCE = 4000  # stay in cache


class Moves(NamedTuple):
    """The weights of staying in a state of a word and of skipping the next, where moving on has weight 1."""

    stay: float = 1.0
    skip: float = 0.0


def with_filler(scores: Singles, cost: float = 0.0) -> Singles:
    """The filler model: the pause's column also takes other speech, at a `cost` for each frame."""
    return np.concatenate([np.maximum(scores[:, OTHER, None] - cost, 0), scores[:, OTHER:]], axis=1)


def topology(sizes: tuple[int, ...], moves: Moves) -> tuple[Floats, Floats, Floats]:
    """The weights of starting, moving and stopping, for words of these sizes in a row between optional pauses."""
    pauses = bounds_of(np.add(sizes, 1))
    places = np.arange(count := pauses[-1] + 1)
    is_pause = np.isin(places, pauses)
    is_inside = ~(is_pause[:-2] | is_pause[1:-1] | is_pause[2:])
    skips = np.diag(is_pause[1:-1] + moves.skip * is_inside, 2)
    transitions = np.diag(np.where(is_pause, 1, moves.stay)) + np.eye(count, k=1) + skips
    return np.where(places < 2, 1.0, 0.0), transitions, np.where(places >= count - 2, 1.0, 0.0)


@lru_cache(maxsize=256)
def _chain(sizes: tuple[int, ...], moves: Moves) -> Chain:
    """Every move's weight is halved, to stay below 1."""
    starts, transitions, stops = topology(sizes, moves)
    return Chain(starts, transitions / 2, stops > 0, normalised=False)


def _chosen(scores: Array, columns: Ints) -> Array:
    """With a row of `columns` for each of several words, the frames come once for each, end to end."""
    return np.ascontiguousarray(scores.take(columns, axis=1).swapaxes(0, -2), np.float64).reshape(-1, columns.shape[-1])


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
                lengths = np.tile(np.diff(bounds), count := some.stop - some.start)
                own = engine.log_likelihoods(chain, _chosen(scores, columns[some]), lengths)
                totals[words[some]] = own.reshape(count, -1)
        return np.asarray(totals.T + (np.diff(bounds)[:, None] - 1) * np.log(2))

    @primitive
    def scores_of(self, scores: Array) -> Floats:
        """`word_scores` for one clip."""
        return self.word_scores(scores, np.array([0, len(scores)]))[0]  # type: ignore[no-any-return]

    @primitive
    def align(self, scores: Array, words: Sequence[int]) -> Ints:
        """Forced alignment: each frame's place, among `columns(words)`, on the best path through the words."""
        return engine.viterbi(self._chain_of(words), _chosen(scores, self.columns(words))).path

    def states_of(self, scores: Array, word: int) -> Ints:
        """As `align`, for one word: each frame's state in it, from 0, or -1 outside it."""
        places = self.align(scores, [word])
        return np.where(places > look_up(self.states, word), -1, places - 1)

    def posteriors(self, scores: Array, words: Sequence[int]) -> Floats:
        """As `align`, but the probability of each place, as (frames, places)."""
        return engine.posteriors(self._chain_of(words), _chosen(scores, self.columns(words))).probabilities

    def _chain_of(self, words: Sequence[int]) -> Chain:
        return _chain(tuple(self.states[list(words)].tolist()), self.moves)
