"""A grammar as one hidden Markov chain."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Bools, Floats, Ints
from earmark.errors import EarmarkError
from earmark.hmm import trellis
from earmark.hmm.chain import Chain
from earmark.hmm.sequences import bounds_of
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.lexicon import PAUSE, Lexicon, evidence_of

MOST_STATES = 8000
_HINDSIGHT = 400  # frames
REST = 0  # the state before a sentence, and in a stream between sentences
_PAUSE_COST = 0.02  # a frame, inside a sentence in a stream, so that one left unfinished is given up


@dataclass(frozen=True)
class Found:
    """A word from frame `start` to `stop`, in a `slot` of the grammar."""

    word: int
    slot: int
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Graph:
    """After `REST` come, for each slot, its word's states and a pause. `entries` marks each word's first state."""

    grammar: Grammar
    chain: Chain
    columns: Ints
    slots: Ints
    entries: Bools

    @staticmethod
    def of(grammar: Grammar, lexicon: Lexicon, word_cost: float, endless: bool) -> "Graph":
        """An `endless` graph returns to rest after each sentence, and may stop anywhere."""
        sizes = lexicon.states[grammar.words] + 1
        firsts = 1 + bounds_of(sizes)
        if (count := int(firsts[-1])) > MOST_STATES:
            raise EarmarkError(f"The words and grammar need {count:,} states, and the limit is {MOST_STATES:,}.")
        firsts, pauses, entering = firsts[:-1], firsts[1:] - 1, np.exp(-word_cost)
        moves, start, may_end = np.eye(count), np.zeros(count), np.full(count, endless)
        inside = np.setdiff1d(np.arange(1, count), pauses)
        moves[inside, inside + 1] = 1
        start[REST], may_end[REST] = 1, True
        start[firsts[list(grammar.first)]] = moves[REST, firsts[list(grammar.first)]] = entering
        for slot, (pause, follows) in enumerate(zip(pauses, grammar.follows, strict=True)):
            moves[np.ix_([pause - 1, pause], firsts[list(follows)])] = entering
            if endless:
                moves[pause, pause] = np.exp(-_PAUSE_COST)
                moves[pause - 1, REST], moves[pause - 1, pause] = slot in grammar.last, bool(follows)
            elif slot in grammar.last:
                may_end[[pause - 1, pause]] = True
        columns = np.concatenate([[PAUSE], *(lexicon.columns[word][1:] for word in grammar.words)])
        slots = np.concatenate([[-1], np.repeat(np.arange(len(sizes)), sizes)])
        return Graph(grammar, Chain(start, moves, may_end), columns, slots, np.isin(np.arange(count), firsts))

    def best_path(self, scores: Array, ends: Floats | None = None) -> Ints:
        path = np.empty(len(scores), np.int64)
        evidence = evidence_of(scores, self.columns, linear=False)
        trellis.best_paths(self.chain, evidence, np.array([0, len(scores)]), np.empty(1), path, ends)
        return path

    def long_path(self, pieces: Iterable[Array]) -> Ints:
        """As `best_path`, for scores in long pieces. A piece's path is settled by the start of the next."""
        ends, settled = self.chain.ends.copy(), list[Ints]()
        waiting = next(pieces := iter(pieces))
        ends[1, : len(self.columns)] = 0
        for piece in pieces:
            path = self.best_path(np.concatenate([waiting, piece[:_HINDSIGHT]]), ends)
            settled.append(path[: len(waiting)])
            waiting, ends[0] = piece, np.where(np.arange(ends.shape[1]) == path[len(waiting)], 0, -np.inf)
        ends[1] = self.chain.ends[1]
        return np.concatenate([*settled, self.best_path(waiting, ends)])

    def words_on(self, path: Ints) -> list[Found]:
        starts = np.flatnonzero(self.entries[path] & (np.diff(path, prepend=-1) != 0))
        breaks = np.concatenate([np.union1d(starts, np.flatnonzero(self.columns[path] == PAUSE)), [len(path)]])
        stops, slots = breaks[np.searchsorted(breaks, starts, "right")], self.slots[path[starts]]
        return [
            Found(self.grammar.words[slot], slot, *span)
            for slot, *span in np.column_stack([slots, starts, stops]).tolist()
        ]
