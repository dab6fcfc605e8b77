"""Viterbi search by token passing. It takes a frame at a time, and its work grows with the number of states."""

from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Singles
from earmark.speech.acoustic.model import AcousticModel
from earmark.speech.alignment.lexicon import PAUSE
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.graph import Graph
from earmark.traceable import best_of, choose, look_up, together, traceable_kernel

_NO_SLOT = -1
_PAUSE_COST = 0.5  # a second, inside a sentence in a stream, so that one left unfinished is given up


class Tokens(NamedTuple):
    """The best path into each place of the graph: its log-likelihood ratio over the filler, the frame at which its
    sentence began, and the frame at which its latest word did.

    `arrivals` has each node's latest word, as its slot, start and stop.
    """

    scores: Floats
    origins: Ints
    starts: Ints
    arrivals: Ints


class Found(NamedTuple):
    """A word from frame `start` to `stop`, in a `slot` of the grammar."""

    word: int
    slot: int
    start: int
    stop: int


class Search:
    """In an `endless` search, a sentence may start at any frame. Otherwise there is one, and the filler is free."""

    def __init__(self, grammar: Grammar, model: AcousticModel, endless: bool) -> None:
        self.grammar, self._words, self._joins_words = grammar, np.array(grammar.words), any(grammar.follows)
        self._graph = graph = Graph.of(grammar, model.lexicon, model.word_cost)
        self._slots = np.append(graph.slots, np.full(len(graph.initial), _NO_SLOT))
        # Only a pause may come inside a sentence, and none at its end.
        waits = np.append(np.full(len(graph.initial) - 1, -_PAUSE_COST * model.encoder.frame_seconds), -np.inf)
        states, nodes = (graph.columns, graph.predecessors, graph.weights), (graph.sources, graph.bounds)
        self._tables: tuple[Any, ...] = *states, *nodes, graph.initial & endless, waits, self._slots, endless

    def start(self) -> Tokens:
        scores = np.append(np.full(len(self._graph.slots), -np.inf), np.where(self._graph.initial, 0.0, -np.inf))
        origins, starts = np.zeros((2, len(scores)), np.int64)
        return Tokens(scores, origins, starts, np.full((len(self._graph.initial), 3), _NO_SLOT))

    def advance(self, tokens: Tokens, filled: Singles, time: int, arrivals: Ints, row: int = 0) -> None:
        """Move the tokens over frames that start at `time`, and write each frame's `arrivals` from that `row` on."""
        _advance(*tokens, filled, time, arrivals, row, *self._tables)

    def drop(self, tokens: Tokens, slot: int, origin: int) -> None:
        """End the paths in a `slot` whose sentences began no later than `origin`."""
        tokens.scores[(self._slots == slot) & (tokens.origins <= origin)] = -np.inf

    def words(self, arrivals: Ints, time: int) -> list[Found]:
        """The best sentence that ends by frame `time`, as one must. Frame `t` is in row `t % len(arrivals)`."""

        def arrival(frame: int, node: int) -> Found:
            slot, start, stop = arrivals[frame % len(arrivals), node].tolist()
            return Found(look_up(self._words, slot).item(), slot, start, stop)

        found = [arrival(time, -1)]
        while self._joins_words and found[-1].start:
            if (earlier := arrival(found[-1].start - 1, self._graph.entries[found[-1].slot])).slot == _NO_SLOT:
                break
            found.append(earlier)
        return found[::-1]


@traceable_kernel
def _advance(
    scores: Floats,
    origins: Ints,
    starts: Ints,
    latest: Ints,
    filled: Singles,
    time: int,
    arrivals: Ints,
    row: int,
    columns: Ints,
    predecessors: Ints,
    weights: Floats,
    sources: Ints,
    bounds: Ints,
    may_restart: Bools,
    waits: Floats,
    slots: Ints,
    endless: bool,
) -> None:
    states = len(columns)
    for t in range(len(filled)):
        frame, now = filled[t], time + t
        for state in together(states):
            source, best = state, scores[state] + weights[state, 0]
            for move in range(1, 3):
                score = scores[predecessors[state, move]] + weights[state, move]
                source, best = choose(score > best, (predecessors[state, move], score), (source, best))
            scores[state], origins[state] = best + (frame[columns[state]] - frame[PAUSE]), origins[source]
            starts[state] = choose(source < states, starts[source], now)
        for node in together(len(waits)):
            own = states + node
            if endless:
                scores[own] += waits[node] - frame[PAUSE]
            source = best_of(scores, sources, bounds, node)
            kept = latest[node, 0], latest[node, 1], latest[node, 2]
            slot, start, stop = choose(source == own, kept, (look_up(slots, source), starts[source], now + 1))
            restarts = may_restart[node] & (scores[source] < 0)
            token = choose(restarts, (0.0, now + 1, _NO_SLOT), (scores[source], origins[source], slot))
            scores[own], origins[own], slot = token
            for field, value in enumerate((slot, start, stop)):
                latest[node, field] = arrivals[row + t, node, field] = value
