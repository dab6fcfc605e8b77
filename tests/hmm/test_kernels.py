"""The kernels on models too large to enumerate, at scores that plain scaling gets wrong."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from earmark.compiler import kernel
from earmark.hmm import engine
from earmark.simd import elementary, lanes, memory

from . import naive


@settings(max_examples=300)
@given(
    seed=st.integers(0, 2**32),
    states=st.sampled_from([2, 3, 5, 8, 9, 16, 23, 33, 83]),
    topology=st.sampled_from(["full", "chain", "sparse"]),
    spread=st.sampled_from([1, 30, 300, 3000]),
    least_move=st.sampled_from([0, -100, -320]),
    is_sparse=st.booleans(),
    count=st.sampled_from([1, 3, 8, 21]),
)
def test_agrees_with_logarithms_everywhere(seed, states, topology, spread, least_move, is_sparse, count):
    rng = np.random.default_rng(seed)
    moves = naive.random_transitions(states, topology, rng) * 10 ** (least_move * rng.random((states, states)) ** 4)
    moves /= moves.sum(axis=1, keepdims=True)
    start = 10 ** (least_move * rng.random(states)) * (np.arange(states) < (2 if topology == "chain" else states))
    start /= start.sum()
    # Calm and wild stretches alternate, so that plain arithmetic is exact for some and not for others.
    parts = [
        rng.normal(size=(n, states)) * np.where(rng.random((n, 1)) < 0.3, spread, 1) for n in rng.integers(1, 50, count)
    ]
    for part in parts:
        part[:, 1:][rng.random((len(part), states - 1)) < 0.05] = -np.inf
    totals, posteriors, flows, bests = zip(*(naive.in_logarithms(start, moves, part) for part in parts), strict=True)

    chain = engine.Chain(start, sparse.csr_array(moves) if is_sparse else moves)
    assert_allclose(engine.log_likelihoods(chain, parts), totals, rtol=1e-11, atol=1e-10)
    assert_allclose(engine.posteriors(chain, parts).probabilities, np.concatenate(posteriors), atol=1e-9)
    counts = engine.expected_counts(chain, parts)
    assert_allclose(counts.transitions.toarray() if is_sparse else counts.transitions, sum(flows), atol=1e-8)
    assert_allclose(counts.starts, sum(own[0] for own in posteriors), atol=1e-8)
    best, path = engine.viterbi(chain, parts)
    assert best == pytest.approx(bests, rel=1e-12)
    for own, part, expected in zip(engine.Sequences.join(parts).split(path), parts, bests, strict=True):
        walked = np.log(start[own[0]]) + np.log(moves[own[:-1], own[1:]]).sum() + part[np.arange(len(own)), own].sum()
        assert walked == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("states", [3, 12])
def test_a_wild_outlier_does_not_blur_later_decisions(states):
    rng = np.random.default_rng(0)
    chain = engine.Chain(np.eye(states)[0], naive.random_transitions(states, "full", rng))
    scores = rng.normal(size=(50, states))
    expected = engine.viterbi(chain, scores).path, engine.posteriors(chain, scores).probabilities
    scores[0, 0] = -1e25
    assert (engine.viterbi(chain, scores).path == expected[0]).all()
    assert_allclose(engine.posteriors(chain, scores).probabilities, expected[1], atol=1e-12)


@pytest.mark.parametrize("count", [1, 8])
def test_the_only_state_that_may_end_is_scored_exactly_however_far_behind_it_is(count):
    chain = engine.Chain([1, 1e-40, 1 / 2], np.full((3, 3), 1 / 3), [False, False, True], normalised=False)
    scores = [np.array([[-200.0, 0, -900]])] * count  # the row is scaled up, and an underflow with it
    assert_allclose(engine.log_likelihoods(chain, scores), np.log(1 / 2) - 900, rtol=1e-13)


@pytest.mark.parametrize("family", ["categorical", "gaussian full", "mixture diag", "poisson"])
@pytest.mark.parametrize(
    ("states", "topology"), [(3, "full"), (8, "chain"), (17, "chain"), (33, "sparse"), (36, "full")]
)
@pytest.mark.parametrize("lengths", [[1], [300], [1, 2, 3, *range(280, 300)]])
def test_kernels_keep_within_their_working_memory_and_need_none_of_it_clean(
    family, states, topology, lengths, monkeypatch
):
    rng, lent = np.random.default_rng(0), []
    teacher = naive.random_model(family, states, rng, topology, spread=40.0, n_iter=1)
    X = np.concatenate([teacher.sample(length, rng)[0] for length in lengths])

    def answers():
        found = [method(X, lengths) for method in (teacher.predict, teacher.predict_proba, teacher.filter)]
        return [*found, *naive.parameters(copy.deepcopy(teacher).fit(X, lengths)).values()]

    def exactly(size):
        lent.append(room := np.full(size + 200, np.nan))
        return room[100:-100]

    expected = answers()
    for module in "engine.trellis", "emissions.gaussian", "emissions.counts":
        monkeypatch.setattr(f"earmark.hmm.{module}.reusable", exactly)
    for found, own in zip(answers(), expected, strict=True):
        assert_array_equal(found, own)
    assert lent
    assert all(np.isnan(room[:100]).all() and np.isnan(room[-100:]).all() for room in lent)


@kernel
def exp_and_log(x, y):
    for i in range(0, len(x), lanes.WIDTH):
        memory.store(x, i, elementary.exp(memory.load(x, i)))
        memory.store(y, i, elementary.log(memory.load(y, i)))


def test_vector_exp_and_log_match_numpy():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-707, 709, 40_000), rng.normal(size=39_997), [0, -np.inf, -800]])
    y = np.concatenate([np.exp(x[:40_000]), rng.uniform(0.5, 2, 39_997), [1, 0, 2]])
    expected = np.exp(x), naive.log(y)
    exp_and_log(x, y)
    assert_allclose(x, expected[0], rtol=5e-16)
    assert_allclose(y, expected[1], rtol=7e-16)
