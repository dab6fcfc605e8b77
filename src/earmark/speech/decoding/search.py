"""Viterbi search by token passing. It takes a frame at a time, and its work grows with the number of states."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Singles
from earmark.compiler import inline, kernel
from earmark.speech.acoustic.model import AcousticModel
from earmark.speech.alignment.lexicon import PAUSE
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.graph import Graph

_NO_SLOT = -1
_PAUSE_COST = 0.5  # a second, inside a sentence in a stream, so that one left unfinished is given up


class Tokens(NamedTuple):
    """The best path into each state and then each node: its log-likelihood ratio over the filler, the frame at which
    its sentence began, and the frame at which its latest word did.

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
        self.grammar, self._graph, self._endless = grammar, Graph.of(grammar, model.lexicon), endless
        stay, skip = (math.log(weight) if weight else -math.inf for weight in model.lexicon.moves)
        self._weights = stay, skip, -model.word_cost, -_PAUSE_COST * model.encoder.frame_seconds

    def start(self) -> Tokens:
        scores = np.append(np.full(self._graph.firsts[-1], -np.inf), np.where(self._graph.initial, 0.0, -np.inf))
        origins, starts = np.zeros((2, len(scores)), np.int64)
        return Tokens(scores, origins, starts, np.full((len(self._graph.initial), 3), _NO_SLOT))

    def advance(self, tokens: Tokens, filled: Singles, time: int, arrivals: Ints) -> None:
        """Move the tokens over frames that start at `time`, and write each frame's row of `arrivals`."""
        _advance(*self._graph, *tokens, *self._weights, self._endless, filled, time, arrivals)

    def drop(self, tokens: Tokens, slot: int, origin: int) -> None:
        """End the paths in a `slot` whose sentences began no later than `origin`."""
        own = slice(*self._graph.firsts[slot : slot + 2])
        tokens.scores[own][tokens.origins[own] <= origin] = -np.inf

    def words(self, arrivals: Ints, time: int) -> list[Found]:
        """The best sentence that has ended by frame `time`. Frame `t` is in row `t % len(arrivals)`."""
        found, (slot, start, stop) = [], arrivals[time % len(arrivals), -1].tolist()
        while slot != _NO_SLOT:
            found.append(Found(self.grammar.words[slot], slot, start, stop))
            if not start:
                break
            slot, start, stop = arrivals[(start - 1) % len(arrivals), self._graph.entries[slot]].tolist()
        return found[::-1]


@inline
def _pass_token(scores: Floats, origins: Ints, starts: Ints, source: int, target: int, score: float) -> None:
    scores[target], origins[target], starts[target] = score, origins[source], starts[source]


@kernel
def _advance(
    firsts: Ints,
    columns: Ints,
    entries: Ints,
    sources: Ints,
    bounds: Ints,
    initial: Bools,
    scores: Floats,
    origins: Ints,
    starts: Ints,
    latest: Ints,
    stay: float,
    skip: float,
    enter: float,
    wait: float,
    endless: bool,
    filled: Singles,
    time: int,
    arrivals: Ints,
) -> None:
    nodes = firsts[-1]
    for t in range(len(filled)):
        frame = filled[t]
        for slot in range(len(entries)):
            first = firsts[slot]
            for state in range(firsts[slot + 1] - 1, first - 1, -1):  # backwards, so that sources are a frame old
                source, best = state, scores[state] + stay
                if state > first and scores[state - 1] > best:
                    source, best = state - 1, scores[state - 1]
                if state > first + 1 and scores[state - 2] + skip > best:
                    source, best = state - 2, scores[state - 2] + skip
                if state == first and scores[nodes + entries[slot]] + enter > best:
                    source, best = nodes + entries[slot], scores[nodes + entries[slot]] + enter
                best += frame[columns[slot] + state - first] - frame[PAUSE]
                _pass_token(scores, origins, starts, source, state, best)
        for node in range(len(initial)):
            own = nodes + node
            if endless:  # only a pause may come inside a sentence, and none at its end
                scores[own] += wait - frame[PAUSE] if node < len(initial) - 1 else -math.inf
            for arc in range(bounds[node], bounds[node + 1]):
                slot = sources[arc]
                last = firsts[slot + 1] - 1
                if scores[last] > scores[own]:
                    _pass_token(scores, origins, starts, last, own, scores[last])
                    latest[node, 0], latest[node, 1], latest[node, 2] = slot, starts[last], time + t + 1
            if endless and initial[node] and scores[own] < 0:
                scores[own], origins[own], latest[node, 0] = 0, time + t + 1, _NO_SLOT
            starts[own] = time + t + 1
            for field in range(3):
                arrivals[t, node, field] = latest[node, field]
