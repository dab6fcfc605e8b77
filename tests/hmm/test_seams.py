"""Sequences that are cut in time give what they give whole, whether or not the guesses at the seams hold."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from earmark import hmm
from earmark.hmm import engine
from earmark.hmm.engine import scores, seams, windows

from . import naive
from .test_robustness import example


def chain_of(kind, states, rng):
    """Start and transition weights. They need not sum to one."""
    start, moves = rng.dirichlet(np.ones(states)), naive.random_transitions(states, "full", rng)
    if kind == "sticky":
        moves = 0.999 * np.eye(states) + 0.001 * moves
    elif kind == "cycle":  # it never forgets where it began
        moves = np.roll(np.eye(states), 1, axis=1)
    elif kind == "all ones":
        moves = np.ones((states, states))
    elif kind != "full":
        moves = naive.random_transitions(states, kind, rng)
    return start, moves


def scores_along(start, moves, frames, clarity, rng):
    """Noise, with a path of the chain's own standing out of it."""
    path = engine.sample_paths(engine.Chain(start, moves / moves.sum(axis=1, keepdims=True)), frames, seed=rng)[0]
    return rng.normal(size=(frames, len(start))) + clarity * np.eye(len(start))[path]


@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    states=st.sampled_from([2, 3, 5, 12]),
    kind=st.sampled_from(["full", "sticky", "cycle", "all ones", "chain", "sparse"]),
    clarity=st.sampled_from([-3, 0, 2, 8, 800]),
    chunk_numbers=st.sampled_from([6000, 1 << 20]),
    count=st.sampled_from([1, 3]),
)
def test_agrees_with_logarithms(seed, states, kind, clarity, chunk_numbers, count):
    rng = np.random.default_rng(seed)
    start, moves = chain_of(kind, states, rng)
    parts = [scores_along(start, moves, frames, clarity, rng) for frames in rng.integers(20, 1200, count)]
    parts = [part - part.max(axis=1, keepdims=True) for part in parts]  # so that the oracle rounds finely
    totals, posteriors, flows, bests = zip(*(naive.in_logarithms(start, moves, part) for part in parts), strict=True)
    chain, weights = engine.Chain(start, moves, normalised=kind != "all ones"), rng.integers(3, size=count) * 0.7

    def others():
        (follower := engine.Filter(chain)).skip(parts[0])
        return engine.filtered(chain, parts), follower.forecast(2), engine.sample_posterior(chain, parts, seed=0)

    whole, best_whole = others(), engine.viterbi(chain, parts).path
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seams, "LEAST_MARGIN", 16)  # so narrow that guesses often fail, and sometimes only just
        patch.setattr(scores, "CHUNK_NUMBERS", chunk_numbers)
        assert_allclose(engine.log_likelihoods(chain, parts), totals, rtol=1e-11, atol=1e-9)
        assert_allclose(engine.posteriors(chain, parts).probabilities, np.concatenate(posteriors), atol=1e-8)
        counts = engine.expected_counts(chain, parts, weights=weights)
        assert_allclose(counts.transitions, np.tensordot(weights, flows, 1), atol=1e-6)
        assert_allclose(counts.starts, weights @ [own[0] for own in posteriors], atol=1e-8)
        best, path = engine.viterbi(chain, parts)
        assert best == pytest.approx(bests, rel=1e-11, abs=1e-9)
        assert_array_equal(path, best_whole)
        for cut, expected in zip(others(), whole, strict=True):
            assert_allclose(cut, expected, atol=1e-9)


@pytest.fixture
def verdicts(monkeypatch):
    """Whether the seams agreed, each time that they were checked."""
    found, agree = [], seams.seams_agree
    for module in seams, windows:
        monkeypatch.setattr(module, "seams_agree", lambda *given: found.append(agree(*given)) or found[-1])
    return found


@pytest.mark.parametrize("method", [engine.log_likelihoods, engine.posteriors, engine.viterbi, engine.expected_counts])
@pytest.mark.parametrize(("kind", "clarity", "holds"), [("full", 2, True), ("chain", 2, True), ("cycle", 0, False)])
def test_guesses_hold_unless_the_chain_remembers(method, kind, clarity, holds, verdicts):
    rng = np.random.default_rng(0)
    start, moves = chain_of(kind, 4, rng)
    method(engine.Chain(start, moves), scores_along(start, moves, 150_000, clarity, rng))
    assert verdicts
    assert all(verdicts) == holds


@pytest.mark.parametrize("method", [engine.log_likelihoods, engine.posteriors, engine.filtered])
def test_a_chain_that_is_slow_to_forget_is_right_at_the_second_try(method, verdicts, monkeypatch):
    rng = np.random.default_rng(0)
    chain, given = engine.Chain(*chain_of("sticky", 3, rng)), 0.03 * rng.normal(size=(200_000, 3))
    found = method(chain, given)
    assert verdicts[-2:] == [False, True]
    monkeypatch.setattr(windows, "WIDEST_MARGIN", 0)
    monkeypatch.setattr(seams, "LEAST_MARGIN", len(given))
    assert_allclose(*(getattr(each, "probabilities", each) for each in (found, method(chain, given))), atol=1e-10)


def test_a_state_that_falls_far_behind_and_comes_back_is_not_lost(verdicts):
    chain = engine.Chain([1, 0], [[0.5, 0.5], [0, 1]])
    given = np.zeros((200_000, 2))
    given[:50_000, 0], given[50_000:, 1] = -1, -2  # the second state leads at first, but staying put is better
    assert not engine.viterbi(chain, given).path.any()
    assert engine.posteriors(chain, given).probabilities[:-50, 0].min() > 1 - 1e-9
    assert not all(verdicts)


@pytest.mark.parametrize("family", ["categorical", "gaussian diag", "poisson"])
def test_threads_and_known_states_change_nothing_on_a_long_sequence(family, monkeypatch):
    X, path = example(family).sample(120_000, 0)
    known = np.where(np.arange(len(X)) % 7, -1, path)

    def fitted():
        return naive.parameters(example(family, n_iter=2).fit(X, states=known))

    together = fitted()
    hmm.set_threads(1)
    alone = fitted()
    monkeypatch.setattr(scores, "_LEAST_CHUNK_NUMBERS", 1 << 40)
    monkeypatch.setattr(scores, "CHUNK_NUMBERS", 1 << 40)
    monkeypatch.setattr(seams, "LEAST_MARGIN", len(X))
    for name, value in fitted().items():
        assert_array_equal(together[name], alone[name])
        assert_allclose(together[name], value, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("method", [engine.log_likelihoods, engine.posteriors, engine.viterbi, engine.filtered])
@pytest.mark.parametrize("frames", [9000, 400_000])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_the_first_bad_score_of_a_long_sequence_is_named(method, frames, bad):
    given = np.random.default_rng(0).normal(size=(frames, 3))
    given[[frames // 2 - 3, frames - 9], 1] = bad
    with pytest.raises(ValueError, match=rf"scores\[{frames // 2 - 3}\] has a score of NaN or \+inf"):
        method(engine.Chain(np.ones(3) / 3, np.ones((3, 3)) / 3), given)


@pytest.mark.parametrize("frames", [9000, 400_000])
def test_one_impossible_frame_makes_a_long_sequence_impossible(frames):
    chain, given = engine.Chain(np.ones(3) / 3, np.ones((3, 3)) / 3), np.zeros((frames, 3))
    given[frames // 2 - 3] = -np.inf
    assert engine.log_likelihoods(chain, given) == -np.inf
    assert np.isnan(engine.posteriors(chain, given).probabilities).all()
    assert (engine.viterbi(chain, given).path == -1).all()
    with pytest.raises(ValueError, match="probability zero"):
        engine.expected_counts(chain, given)
