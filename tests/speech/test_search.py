"""Word likelihoods, forced alignment and the sparse search, against every path written out."""

import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.speech.alignment.lexicon import PAUSE, Lexicon, Moves
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.search import Search

MOVES = st.sampled_from([Moves(), Moves(0.7, 0.3)])
WORD_COST = 0.7


def ways_through(lexicon, word, scores):
    """The log weight and the states of each path on which the word fills all these frames."""
    weights = [lexicon.moves.stay, 1, lexicon.moves.skip]
    for steps in itertools.product(range(3 if lexicon.moves.skip else 2), repeat=len(scores) - 1):
        if (states := np.cumsum([0, *steps]))[-1] == lexicon.states[word] - 1:
            emitted = scores[np.arange(len(scores)), lexicon.firsts[word] + states].sum()
            yield emitted + sum(np.log(weights[step]) for step in steps), states


@given(st.integers(0, 1000), MOVES)
def test_a_words_score_sums_its_paths_and_its_alignment_is_the_best(seed, moves):
    lexicon = Lexicon(np.array([3, 4, 3]), moves)
    scores = np.random.default_rng(seed).normal(0, 2, (6, lexicon.width))
    for word, total in enumerate(lexicon.word_scores(scores, np.array([0, 6]))[0]):
        paths = [
            (
                weight + np.delete(scores[:, PAUSE], range(start, stop)).sum(),
                [*[-1] * start, *states, *[-1] * (6 - stop)],
            )
            for start, stop in itertools.combinations(range(7), 2)
            for weight, states in ways_through(lexicon, word, scores[start:stop])
        ]
        assert total == pytest.approx(np.logaddexp.reduce([weight for weight, _ in paths]))
        assert lexicon.states_of(scores, word).tolist() == max(paths)[1]


def sentences(lexicon, scores, start=0):
    """Each way to place words from `start` on, with its log-likelihood ratio over the filler."""
    yield 0, []
    for (first, stop), word in itertools.product(itertools.combinations(range(start, len(scores) + 1), 2), range(3)):
        own = scores[first:stop] - scores[first:stop, :1]
        if weights := [weight for weight, _ in ways_through(lexicon, word, own)]:
            for rest, later in sentences(lexicon, scores, stop):
                yield max(weights) - WORD_COST + rest, [(word, first, stop), *later]


@given(st.integers(0, 1000), MOVES, st.sampled_from([("WORD+", "[abc]+"), ("a (b | c)* a?; c c", "a[bc]*a?|cc")]))
def test_the_search_finds_the_best_sentence_of_its_grammar(seed, moves, grammar):
    lexicon = Lexicon(np.array([2, 3, 2]), moves)
    scores = np.random.default_rng(seed).normal(0, 2, (7, lexicon.width)).astype("f4")
    model = SimpleNamespace(lexicon=lexicon, word_cost=WORD_COST, encoder=SimpleNamespace(frame_seconds=0.04))
    search = Search(Grammar.parse(grammar[0], "abc"), model, endless=False)
    tokens = search.start()
    arrivals = np.empty((7, *tokens.arrivals.shape), np.int64)
    search.advance(tokens, scores[:3], 0, arrivals[:3])
    search.advance(tokens, scores[3:], 3, arrivals[3:])
    allowed = (
        each for each in sentences(lexicon, scores) if re.fullmatch(grammar[1], "".join("abc"[w[0]] for w in each[1]))
    )
    best, words = max(allowed)
    assert tokens.scores[-1] == pytest.approx(best, abs=1e-4)
    assert [(found.word, found.start, found.stop) for found in search.words(arrivals, 6)] == words
