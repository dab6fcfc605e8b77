"""The public engine, on scores that are given. test_kernels.py has its numerically hard cases."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logsumexp

from earmark.hmm import engine
from earmark.hmm.engine import Chain

from . import naive

forms = pytest.mark.parametrize("form", [np.array, sparse.coo_matrix])
TWO = Chain([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]])


@forms
@given(
    rng=st.integers(0, 2**32).map(np.random.default_rng), states=st.sampled_from([2, 3, 10]), normalised=st.booleans()
)
def test_everything_agrees_with_path_enumeration(form, rng, states, normalised):
    start, moves = rng.dirichlet(np.ones(states)), naive.random_transitions(states, "sparse", rng)
    moves *= 1 if normalised else rng.uniform(0.2, 1, moves.shape)
    may_end, scores = np.arange(states) != 1, rng.normal(size=(3, states))
    chain, paths = (
        Chain(start, form(moves), may_end, normalised=normalised),
        np.array(list(itertools.product(range(states), repeat=3))),
    )
    steps = naive.log(start)[paths[:, 0]] + naive.log(moves)[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    prior = steps + naive.log(may_end[paths[:, -1]] * 1.0)
    joint = prior + scores[np.arange(3), paths].sum(axis=1)
    shares = np.exp(joint - logsumexp(joint))

    assert engine.log_likelihoods(chain, [scores, scores]) == pytest.approx([logsumexp(joint)] * 2)
    assert_array_equal(engine.viterbi(chain, scores).path, paths[joint.argmax()])
    assert_allclose(
        engine.posteriors(chain, scores).probabilities, naive.posteriors_of(paths, joint, states), atol=1e-12
    )
    unended = steps + scores[np.arange(3), paths].sum(axis=1)
    assert_allclose(engine.filtered(chain, scores)[-1], naive.posteriors_of(paths, unended, states)[-1], atol=1e-12)
    np.add.at(flows := np.zeros_like(moves), (paths[:, :-1], paths[:, 1:]), shares[:, None])
    counts = engine.expected_counts(chain, np.stack([scores, -scores]), weights=[2, 0])
    assert_allclose(sparse.csr_array(counts.transitions).toarray(), 2 * flows, atol=1e-12)
    for drawn, logs in (
        (engine.sample_posterior(chain, scores, count=20_000, seed=rng), joint),
        (engine.sample_paths(chain, 3, 20_000, rng), prior),
    ):
        found = np.bincount(np.ravel_multi_index(drawn.T, [states] * 3), minlength=len(paths)) / len(drawn)
        assert_allclose(found, np.exp(logs - logsumexp(logs)), atol=0.02)
        assert not found[logs == -np.inf].any()


def test_a_huge_sparse_chain_needs_no_square_of_memory():
    states = 200_000
    moves = sparse.diags_array([0.5, 0.5, 0.5], offsets=[0, 1, 1 - states], shape=(states, states))
    chain = Chain(np.arange(states) == states - 2, moves)
    [path] = engine.sample_paths(chain, 8, seed=0)
    scores = np.where(np.arange(states) == path[:, None], 0, -30.0)
    assert set(np.diff(path) % states) == {0, 1}
    assert_array_equal(engine.viterbi(chain, scores).path, path)
    assert_array_equal(engine.sample_posterior(chain, scores, seed=0), [path])
    assert engine.expected_counts(chain, scores).transitions.sum() == pytest.approx(7)
    (follower := engine.Filter(chain)).push(scores)
    assert follower.log_likelihood == pytest.approx(7 * np.log(0.5))
    assert follower.forecast()[0, path[-1]] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Chain([0.5, 0.4], np.eye(2)), "start must sum to 1"),
        (lambda: Chain([1, 0], [[1, 0], [0.3, 0.3]]), r"transitions\[1\] must sum to 1"),
        (lambda: Chain([1, 0], sparse.csr_array([[1, 0], [2, -1]])), r"transitions\[1, 1\] is -1"),
        (lambda: Chain([1, 0], sparse.eye(3)), r"shape \(2, 2\)"),
        (lambda: Chain([1, 0], np.eye(2), [1]), "a boolean for each"),
        (lambda: Chain([1, 0], 2 * np.eye(2), normalised=False), "no weight above 1"),
        (lambda: TWO.transitions.fill(0), "read-only"),
        (lambda: engine.viterbi(TWO, np.zeros((2, 5))), r"shape \(frames, 2\).*\(2, 5\)"),
        (lambda: engine.viterbi(TWO, []), "at least one frame"),
        (lambda: engine.posteriors(TWO, np.zeros((5, 2)), [2, 2]), "add up to 4, but scores has 5"),
        (lambda: engine.filtered(TWO, [[0, 0], [0, np.nan]], [1, 1]), r"scores\[1\] \(sequence 1, frame 0\).*NaN"),
        (lambda: engine.expected_counts(TWO, [[-np.inf] * 2]), "sequence 0 probability zero"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@forms
@given(
    rng=st.integers(0, 2**32).map(np.random.default_rng),
    states=st.sampled_from([1, 4, 70, 150]),
    topology=st.sampled_from(["full", "chain", "sparse"]),
)
def test_the_stationary_distribution_is_the_limit_from_the_start(form, rng, states, topology):
    start, moves = rng.dirichlet(np.ones(states)), naive.random_transitions(states, topology, rng)
    assert_allclose(
        engine.stationary(Chain(start, form(moves))), start @ np.linalg.matrix_power(moves, 2**20), atol=1e-8
    )


def test_the_stationary_distribution_is_exact_for_tiny_moves_and_vast_ratios():
    assert_allclose(engine.stationary(Chain([1, 0], [[1, 1e-30], [3e-30, 1]])), [0.75, 0.25])
    moves = np.eye(2000, k=1) * 0.75 + np.eye(2000, k=-1) * 0.25
    moves[0, 0], moves[-1, -1] = 0.25, 0.75
    assert_allclose(engine.stationary(Chain(np.eye(2000)[0], moves))[-300:], 2 * 3.0 ** -np.arange(300, 0, -1))
