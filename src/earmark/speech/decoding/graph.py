"""A grammar as a sparse graph: chains of states that join nodes."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Ints, bounds_of
from earmark.speech.alignment.lexicon import Lexicon
from earmark.speech.decoding.grammar import Grammar


class Graph(NamedTuple):
    """Each slot of the grammar is a chain of its word's states, from `firsts[slot]` to `firsts[slot + 1]`.

    A slot starts at its node in `entries`, and its first state is scored by its entry in `columns`. A node is where a
    path may pause between words. The slots that lead to node `n` are `sources[bounds[n] : bounds[n + 1]]`. Sentences
    start at the nodes that are `initial`, and end at the last node.
    """

    firsts: Ints
    columns: Ints
    entries: Ints
    sources: Ints
    bounds: Ints
    initial: Bools

    @staticmethod
    def of(grammar: Grammar, lexicon: Lexicon) -> Graph:
        """Slots that can follow the same slots share a node, so a loop over a thousand words needs only one."""
        count = len(grammar.words)
        comes_after = np.zeros((count, count + 1), bool)  # the last column is for the start
        for slot, follows in enumerate([*grammar.follows, grammar.first]):
            comes_after[np.fromiter(follows, np.int64, len(follows)), slot] = True
        nodes: dict[bytes, int] = {}
        entries = np.array([nodes.setdefault(row.tobytes(), len(nodes)) for row in comes_after])
        rows = [np.frombuffer(row, bool) for row in nodes]
        sources = [*(np.flatnonzero(row[:-1]) for row in rows), np.array(sorted(grammar.last))]
        return Graph(
            bounds_of(lexicon.states[grammar.words]),
            lexicon.firsts[grammar.words],
            entries,
            np.concatenate(sources),
            bounds_of(list(map(len, sources))),
            np.array([*(row[-1] for row in rows), False]),
        )
