"""What earmark.hmm does beyond hmmlearn."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from earmark import hmm
from earmark.hmm import plots

from . import naive


def teacher(family="gaussian diag", states=3, **options):
    return naive.random_model(family, states, np.random.default_rng(2), spread=4.0, **options)


def test_skips_and_masks_shape_the_transitions():
    X = teacher().sample(300, 0)[0]
    skipping = hmm.GaussianHMM(5, topology="left-to-right", skips=1, n_iter=0).fit(X)
    assert_array_equal(skipping.transmat_ > 0, np.eye(5) + np.eye(5, k=1) + np.eye(5, k=2))
    ring = np.eye(4) + np.roll(np.eye(4), 1, axis=1)
    assert_array_equal(hmm.GaussianHMM(4, topology=ring, n_iter=1, random_state=0).fit(X).transmat_ > 0, ring)


def test_known_states_give_the_counted_model():
    model = hmm.CategoricalHMM(2, n_iter=2).fit([[0, 0, 1, 2], [2, 0]], states=[[0, 0, 1, 1], [1, 0]])
    assert_allclose(model.transmat_, [[0.5, 0.5], [0.5, 0.5]])
    assert_allclose(model.emissionprob_, [[1, 0, 0], [0, 1 / 3, 2 / 3]])


@pytest.mark.parametrize("seed", range(3))
def test_a_few_known_states_fix_the_order_of_states(seed):
    X, states = teacher().sample(1000, seed)
    hints = np.where((np.arange(1000) % 50 == 0) & (states < 2), states, -1)
    assert_allclose(hmm.GaussianHMM(3, random_state=seed).fit(X, states=hints).means_, teacher().means_, atol=0.3)


def test_restarts_keep_the_best_fit():
    X = teacher("categorical", 4).sample(1000, 0)[0]
    scores = [[hmm.CategoricalHMM(4, random_state=s, n_init=n).fit(X).score(X) for n in (1, 6)] for s in range(5)]
    assert all(several >= one for one, several in scores)
    assert any(several > one for one, several in scores)


def test_full_covariances_are_learned_through_gaps():
    truth, rng = teacher("gaussian full", 2), np.random.default_rng(0)
    X = truth.sample(20_000, rng)[0]
    model = hmm.GaussianHMM(2, "full", n_iter=40, random_state=0).fit(np.where(rng.random(X.shape) < 0.3, np.nan, X))
    order = [abs(model.means_ - mean).sum(axis=1).argmin() for mean in truth.means_]
    assert_allclose(model.covars_[order], truth.covars_, atol=0.15)


def test_paths_are_drawn_in_proportion_to_their_posterior():
    model, X = teacher("categorical", end_states=[0, 2]), np.array([[0], [3], [1]])
    paths, joint = naive.enumerate_paths(model, X)
    drawn = model.sample_posterior(X, n_paths=40_000, random_state=0)
    shares = [(drawn == path).all(axis=1).mean() for path in paths]
    assert_allclose(shares, np.exp(joint - logsumexp(joint)), atol=0.008)


def test_samples_start_and_end_where_they_must():
    states = teacher(end_states=1).sample(4, 0, currstate=2, n_sequences=50)[1].reshape(50, 4)
    assert set(states[:, 0]) == {2}
    assert set(states[:, -1]) == {1}
    assert set(states[:, 1]) == {0, 1, 2}


def test_the_stationary_distribution_of_periodic_and_split_chains():
    model = hmm.CategoricalHMM(3)
    model.startprob_, model.transmat_ = [0.8, 0, 0.2], [[0, 1, 0], [1, 0, 0], [0, 0, 1]]
    assert_allclose(model.get_stationary_distribution(), [0.4, 0.4, 0.2])


@pytest.mark.parametrize("criterion", ["bic", "held-out"])
@pytest.mark.parametrize("lengths", [None, [150] * 10])
def test_selection_finds_the_number_of_states(criterion, lengths):
    X = teacher().sample(1500, 0)[0]
    choice = hmm.select_n_states(hmm.GaussianHMM(random_state=0, n_iter=30), X, lengths, range(1, 6), criterion)
    assert choice.n_states == choice.model.n_components == 3
    assert list(choice.scores) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("family", ["categorical", "poisson", "multinomial", "gaussian full", "mixture diag"])
def test_plots_show_the_model(family):
    model = teacher(family)
    X = model.sample(50, 0)[0]
    assert_array_equal(plots.transitions(model).images[0].get_array().filled(0), model.transmat_)
    assert plots.emissions(model).has_data()
    assert_array_equal(plots.decoding(model, X).axes[-2].lines[0].get_ydata(), model.predict(X))


def test_every_public_name_is_there_and_has_a_docstring():
    assert all(getattr(hmm, name).__doc__ for name in dir(hmm))
    assert not [name for name in dir(hmm) if re.search(r"\{(rules|shared|regression)\}", getattr(hmm, name).__doc__)]
