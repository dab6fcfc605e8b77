"""A fit with no options finds the best optimum. The references were found by direct maximisation, or are published."""

import copy
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from earmark import hmm
from earmark.hmm.training.stopping import has_peaked
from earmark.hmm.training.workload import Workload

from . import naive
from .test_robustness import example, unfitted

SERIES = Path(__file__).parents[3] / "shared" / "series"
pytestmark = pytest.mark.filterwarnings("error::earmark.hmm.ConvergenceWarning")
seeds = pytest.mark.parametrize("seed", range(3))


def series(name, column=0):
    if not SERIES.is_dir():
        pytest.skip("needs the folder of real series")
    return np.loadtxt(SERIES / name, delimiter=",", skiprows=int(name.endswith("csv")), usecols=[column], ndmin=2)


@seeds
def test_real_series_reach_their_references(seed):
    returns, long = series("sp500_ecdat.csv", 1), series("geyser.csv", 2) >= 3
    model = hmm.GaussianHMM(2, random_state=seed).fit(returns)
    assert model.score(returns) == pytest.approx(9052.79, abs=0.01)
    assert np.count_nonzero(np.diff(model.predict(returns))) in (14, 16)  # one visit is a near tie
    assert hmm.CategoricalHMM(2, random_state=seed).fit(long).score(long) == pytest.approx(-126.71, abs=0.01)
    quakes = series("earthquakes.txt")
    assert hmm.PoissonHMM(3, random_state=seed).fit(quakes).score(quakes) == pytest.approx(-328.5275, abs=0.005)


def test_bic_picks_three_states_for_the_returns():
    assert (
        hmm.select_n_states(hmm.GaussianHMM(random_state=0), series("sp500_ecdat.csv", 1), None, range(1, 6)).n_states
        == 3
    )


@seeds
@pytest.mark.parametrize("frames", [1500, 12_000])
@pytest.mark.parametrize("family", ["categorical", "poisson", "multinomial", "gaussian full", "mixture diag"])
def test_the_fit_is_as_good_as_one_from_the_truth(family, frames, seed):
    truth = naive.random_model(family, 3, rng := np.random.default_rng(seed))
    truth.transmat_ = 0.8 * np.eye(3) + 0.2 * truth.transmat_
    X = truth.sample(frames, rng)[0]
    fitted = type(truth)(**truth.get_params() | {"init_params": None, "random_state": 0}).fit(X)
    assert fitted.monitor_.converged
    assert (np.diff(fitted.monitor_.objective) > -1e-7).all()
    assert fitted.score(X) > truth.fit(X).score(X) - 0.1


@seeds
def test_states_that_differ_only_in_spread(seed):
    X = np.random.default_rng(seed).normal(0, np.repeat([1, 2, 1, 2, 1], 400))
    assert np.count_nonzero(np.diff(hmm.GaussianHMM(2, random_state=seed).fit(X).predict(X))) == 4


@seeds
def test_a_state_may_own_opposite_corners(seed):
    rng, states = np.random.default_rng(seed), np.arange(1000) % 2
    X = rng.normal(rng.choice([-3, 3], (1000, 1)) * np.c_[np.ones(1000), 1 - 2 * states])
    model = hmm.GMMHMM(2, 2, random_state=seed).fit(X)
    assert_allclose(model.means_.sum(axis=1), 0, atol=0.5)
    assert_allclose(np.diag(model.transmat_), 0, atol=0.01)


@seeds
@pytest.mark.parametrize("in_a_row", [True, False])
def test_five_frames_far_from_200_000_others_get_a_state(seed, in_a_row):
    rng = np.random.default_rng(seed)
    X = rng.normal(np.repeat(rng.choice([0, 5], 10_000), 20))
    X[123_456 + np.arange(5) if in_a_row else rng.choice(len(X), 5)] = rng.normal(200, 1, 5)
    assert_allclose(np.sort(hmm.GaussianHMM(3, random_state=seed).fit(X).means_[:, 0]), [0, 5, 200], atol=1.5)


def test_a_symbol_that_the_sample_misses_stays_possible():
    X = example().sample(60_000, 0)[0] + 2
    X[[7, 40_001], 0] = 3, 1
    X[X > 3] += 30
    assert np.isfinite(hmm.CategoricalHMM(2, random_state=0).fit(X).score(X))


@seeds
def test_a_spike_on_one_frame_is_not_taken_for_the_best_fit(seed):
    X = np.random.default_rng(0).normal(np.repeat([0, 1.2, 0, 1.2], 25))
    assert hmm.GaussianHMM(2, random_state=seed).fit(X).covars_.min() > 0.1


@pytest.mark.parametrize("options", [{}, {"tol": 1e-4, "n_iter": 500}])
def test_a_prior_below_one_converges_though_its_objective_falls(options):
    model = example("gaussian diag", 4, spread=1.0, transmat_prior=0.5, **options)
    model.transmat_, guess = 0.97 * np.eye(4) + 0.03 * model.transmat_, model.transmat_
    X, model.transmat_ = model.sample(400, 0)[0], guess
    model.fit(X)
    assert (np.diff(model.monitor_.objective) < -0.1).any()
    assert copy.deepcopy(model).set_params(n_iter=100, tol=0).fit(X).score(X) == pytest.approx(model.score(X), abs=0.02)


def test_new_data_may_begin_in_the_other_state():
    X = np.random.default_rng(0).normal(np.repeat([0, 4, 0, 4], 50))
    model = hmm.GaussianHMM(2, random_state=0).fit(X)
    assert len(set(model.predict(X[50:100]))) == 1
    assert hmm.GaussianHMM(2, startprob_prior=1, random_state=0).fit(X).startprob_.min() < 1e-6


def test_small_gains_that_grow_are_a_plateau_and_not_a_peak():
    assert not has_peaked(np.cumsum(1e-5 * 1.2 ** np.arange(8)).tolist(), 1e-3)
    assert not has_peaked(np.cumsum(1e-4 * 0.999 ** np.arange(8)).tolist(), 1e-3)
    assert has_peaked(np.cumsum(1e-2 * 0.4 ** np.arange(8)).tolist(), 1e-3)


def test_running_out_of_iterations_warns_unless_a_fixed_number_was_asked_for():
    X = example().sample(500, 0)[0]
    with pytest.warns(hmm.ConvergenceWarning, match="not converged in 3 iterations"):
        unfitted("categorical", n_iter=3).fit(X)
    with warnings.catch_warnings(action="error"):
        assert unfitted("categorical", n_iter=3, tol=-np.inf).fit(X).monitor_.iter == 3


@pytest.mark.parametrize(
    "options", [{"training": "viterbi"}, {"topology": "left-to-right", "end_states": -1}, {"params": "mc"}]
)
def test_the_search_keeps_to_what_was_asked(options):
    rng = np.random.default_rng(0)
    X = [rng.normal(np.repeat([0, 6, 3], rng.integers(1, [20, 20, 400]) + 3))[:, None] for _ in range(80)]
    model = hmm.GaussianHMM(3, random_state=0, **options).fit(X)
    assert_allclose(np.sort(model.means_[:, 0]), [0, 3, 6], atol=0.3)
    if "topology" in options:
        assert (model.startprob_.tolist(), np.count_nonzero(model.transmat_)) == ([1, 0, 0], 5)
    if "params" in options:
        assert_allclose(model.startprob_, 1 / 3)


def test_the_search_is_short_on_data_too_few_to_tell_its_optima_apart(monkeypatch):
    steps, expect = [], Workload.expect
    monkeypatch.setattr(Workload, "expect", lambda *given: steps.append(given) or expect(*given))
    hmm.CategoricalHMM(4, random_state=0).fit(np.random.default_rng(0).integers(8, size=(50, 1)))
    assert 100 < len(steps) < 500  # a search that goes on until it keeps failing takes 2,500
