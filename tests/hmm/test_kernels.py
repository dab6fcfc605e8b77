"""The kernels on models too large to enumerate, at scores that plain scaling gets wrong."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from earmark.compiler import kernel
from earmark.hmm import HMM, Emission, inference, training
from earmark.hmm.chain import Chain
from earmark.hmm.kernels import elementary, lanes
from earmark.hmm.model import Model
from earmark.hmm.sequences import Sequences

from . import naive


class GivenScores(Emission):
    """Each frame is its own row of scores; -1e300 stands for an impossible state."""

    def scores(self, frames):
        return np.where(frames == -1e300, -np.inf, frames)

    def statistics(self, frames, occupancy):
        return occupancy.sum(axis=0)

    updated = sample = n_parameters = None


@settings(max_examples=400)
@given(
    seed=st.integers(0, 2**32),
    states=st.sampled_from([2, 3, 5, 8, 9, 16, 23, 33, 83]),
    topology=st.sampled_from(["full", "chain", "sparse"]),
    spread=st.sampled_from([1, 30, 300, 3000]),
    least_move=st.sampled_from([0, -100, -320]),
)
def test_agrees_with_logarithms_everywhere(seed, states, topology, spread, least_move):
    rng = np.random.default_rng(seed)
    moves = naive.random_transitions(states, topology, rng) * 10 ** (least_move * rng.random((states, states)) ** 4)
    moves /= moves.sum(axis=1, keepdims=True)
    start = 10 ** (least_move * rng.random(states)) * (np.arange(states) < (2 if topology == "chain" else states))
    start /= start.sum()
    # Calm and wild stretches alternate, so the pass goes into logarithms and back.
    parts = [
        rng.normal(size=(n, states)) * np.where(rng.random((n, 1)) < 0.3, spread, 1) for n in rng.integers(1, 50, 3)
    ]
    for part in parts:
        part[:, 1:][rng.random((len(part), states - 1)) < 0.05] = -1e300
    totals, posteriors, flows, bests = zip(
        *(naive.in_logarithms(start, moves, GivenScores().scores(p)) for p in parts), strict=True
    )

    model, sequences = Model(Chain(start, moves), GivenScores()), Sequences.join(parts)
    assert_allclose(inference.score(model, sequences)[1], totals, rtol=1e-11, atol=1e-10)
    assert_allclose(inference.posteriors(model, sequences)[1], np.concatenate(posteriors), atol=1e-9)
    counted = training.Workload(sequences, 1000).expect(model).moves
    assert_allclose(counted, np.vstack([sum(flows), sum(p[0] for p in posteriors)]), atol=1e-8)
    best, path = inference.viterbi(model, sequences)
    assert best == pytest.approx(sum(bests), rel=1e-12)
    for own, part, expected in zip(sequences.split(path), parts, bests, strict=True):
        walked = np.log(start[own[0]]) + np.log(moves[own[:-1], own[1:]]).sum() + part[np.arange(len(own)), own].sum()
        assert walked == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("states", [3, 12])
def test_a_wild_outlier_does_not_blur_later_decisions(states):
    rng = np.random.default_rng(0)
    model = HMM(states)
    model.emission_, model.startprob_ = GivenScores(), np.eye(states)[0]
    model.transmat_ = naive.random_transitions(states, "full", rng)
    scores = rng.normal(size=(50, states))
    expected = model.predict(scores), model.predict_proba(scores)
    scores[0, 0] = -1e25
    assert (model.predict(scores) == expected[0]).all()
    assert_allclose(model.predict_proba(scores), expected[1], atol=1e-12)


@kernel
def exp_and_log(x, y):
    for i in range(0, len(x), lanes.WIDTH):
        lanes.store(x, i, elementary.exp(lanes.load(x, i)))
        lanes.store(y, i, elementary.log(lanes.load(y, i)))


def test_vector_exp_and_log_match_numpy():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-707, 709, 40_000), rng.normal(size=39_997), [0, -np.inf, -800]])
    y = np.concatenate([np.exp(x[:40_000]), rng.uniform(0.5, 2, 39_997), [1, 0, 2]])
    expected = np.exp(x), naive.log(y)
    exp_and_log(x, y)
    assert_allclose(x, expected[0], rtol=5e-16)
    assert_allclose(y, expected[1], rtol=7e-16)
