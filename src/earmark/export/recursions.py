"""The HMM engine's forward and Viterbi algorithms in a graph, on the chains of a `Lexicon`."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Array, logarithm
from earmark.export.tracer import Tensor, lowers, scan
from earmark.speech.alignment.lexicon import Lexicon, topology
from earmark.traceable import look_up

_NEVER = -1e30  # for the logarithm of zero, as runtimes differ on sums of infinities


class _Chains(NamedTuple):
    """Each word's chain, padded to one number of places. All have the shape (words, ..., places).

    A place is scored by its entry in `columns`, and is reached from its `sources` with those `moves`' log weights.
    """

    columns: Array
    starts: Array
    stops: Array
    sources: Array
    moves: Array

    @staticmethod
    @lru_cache(maxsize=1)  # each word that the graph judges asks again
    def of(lexicon: Lexicon) -> _Chains:
        chains, longest = [], lexicon.states.max()
        for word, size in enumerate(lexicon.states.tolist()):
            starts, moves, stops = (np.pad(each, (0, longest - size)) for each in topology((size,), lexicon.moves))
            chains.append((np.pad(lexicon.columns([word]), (0, longest - size)), starts, stops, moves))
        columns, starts, stops, moves = map(np.array, zip(*chains, strict=True))
        sources = np.argsort(-moves, axis=1)[:, : np.count_nonzero(moves, axis=1).max()]
        weights = starts, stops, np.take_along_axis(moves, sources, axis=1)
        starts, stops, moves = (np.maximum(logarithm(each), _NEVER) for each in weights)
        return _Chains(columns, starts, stops, sources, moves)


def _log_sum(logs: Tensor) -> Any:
    """Along the second axis."""
    peaks = logs.max(axis=1, keepdims=True)
    return np.log(np.exp(logs - peaks).sum(axis=1)) + peaks[:, 0]


@lowers(Lexicon.scores_of)
def _forward(lexicon: Lexicon, scores: Tensor) -> Any:
    chains = _Chains.of(lexicon)
    words, places = chains.columns.shape
    sources, evidence = chains.sources + places * np.arange(words)[:, None, None], scores[:, chains.columns]

    def step(totals: Tensor, frame: Tensor) -> tuple[Tensor, None]:
        return _log_sum(totals.ravel()[sources] + chains.moves) + frame, None

    return _log_sum(scan(step, chains.starts + evidence[0], evidence[1:])[0] + chains.stops)


@lowers(Lexicon.align)
def _viterbi(lexicon: Lexicon, scores: Tensor, words: Sequence[Any]) -> Any:
    [word] = words
    chain = _Chains(*(look_up(each, word) for each in _Chains.of(lexicon)))
    evidence, places = scores[:, chain.columns], np.arange(len(chain.columns))

    def step(totals: Tensor, frame: Tensor) -> tuple[Tensor, Tensor]:
        arrivals = totals[chain.sources] + chain.moves
        return arrivals.max(axis=0) + frame, arrivals.argmax(axis=0)

    totals, choices = scan(step, chain.starts + evidence[0], evidence[1:])
    origins, last = chain.sources.ravel()[choices * len(places) + places], (totals + chain.stops).argmax(axis=0)
    earlier = scan(lambda place, row: (row[place],) * 2, last, origins, backwards=True)[1]
    return np.concatenate([earlier, last[None]])
