"""A grammar as a sparse graph: chains of states that join nodes."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, bounds_of, logarithm
from earmark.speech.alignment.lexicon import Lexicon
from earmark.speech.decoding.grammar import Grammar


class Graph(NamedTuple):
    """Each slot of the grammar is a chain of its word's states. A node is where a path may pause between words.

    The places are all the states and then the nodes. A state has its slot in `slots`, and is scored by its entry in
    `columns`. It is reached from three `predecessors`, with those log `weights`: by a stay, a step and a skip.

    A slot starts at its node in `entries`. Node `n` is reached from the places `sources[bounds[n] : bounds[n + 1]]`, of
    which it is itself the first. Sentences start at the nodes that are `initial`, and end at the last node.
    """

    slots: Ints
    columns: Ints
    predecessors: Ints
    weights: Floats
    entries: Ints
    sources: Ints
    bounds: Ints
    initial: Bools

    @staticmethod
    def of(grammar: Grammar, lexicon: Lexicon, word_cost: float) -> Graph:
        sizes, (entries, arriving, initial) = lexicon.states[grammar.words], _nodes(grammar)
        firsts, slots = bounds_of(sizes), np.repeat(np.arange(len(sizes)), sizes)
        states, moves = np.arange(len(slots))[:, None], np.arange(3)
        depths = states - firsts[slots, None]
        predecessors = np.maximum(states - moves, 0)
        weights = logarithm((depths >= moves) * np.array([lexicon.moves.stay, 1, lexicon.moves.skip]))
        predecessors[firsts[:-1], 1], weights[firsts[:-1], 1] = len(slots) + entries, -word_cost
        sources = [np.append(len(slots) + node, firsts[own + 1] - 1) for node, own in enumerate(arriving)]
        columns, bounds = lexicon.firsts[grammar.words][slots] + depths[:, 0], bounds_of(list(map(len, sources)))
        return Graph(slots, columns, predecessors, weights, entries, np.concatenate(sources), bounds, initial)


def _nodes(grammar: Grammar) -> tuple[Ints, list[Ints], Bools]:
    """Each slot's entry, the slots that lead to each node, and which nodes are initial.

    Slots that can follow the same slots share a node, so a loop over a thousand words needs only one.
    """
    count = len(grammar.words)
    comes_after = np.zeros((count, count + 1), bool)  # the last column is for the start
    for slot, follows in enumerate([*grammar.follows, grammar.first]):
        comes_after[np.fromiter(follows, np.int64, len(follows)), slot] = True
    nodes: dict[bytes, int] = {}
    entries = np.array([nodes.setdefault(row.tobytes(), len(nodes)) for row in comes_after])
    rows = [np.frombuffer(row, bool) for row in nodes]
    arriving = [*(np.flatnonzero(row[:-1]) for row in rows), np.array(sorted(grammar.last))]
    return entries, arriving, np.array([*(row[-1] for row in rows), False])
