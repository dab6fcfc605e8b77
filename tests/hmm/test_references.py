"""Fits with no options, against published values, statsmodels and direct maximisation."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels import api as sm

from earmark import hmm
from earmark.hmm import HMM, Normal

from . import naive, naive_columns
from .test_defaults import SERIES

pytestmark = pytest.mark.filterwarnings("error::earmark.hmm.ConvergenceWarning")
QUAKES, RATE, GROWTH = (
    np.loadtxt(Path(__file__).parent / "series" / f"{name}.txt") for name in ("earthquakes", "fedfunds", "rgnp")
)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("model", "X", "published"),
    [
        (hmm.PoissonHMM(3, start="stationary"), QUAKES, -329.4603),
        (HMM(3, hmm.Poisson(), start="stationary"), QUAKES, -329.4603),
        (HMM(3, hmm.Poisson(), startprob_prior=1), QUAKES, -328.5275),
        (hmm.GaussianHMM(2, "tied", start="stationary"), RATE, -508.63592),
        (HMM(2, Normal(sd="tied"), start="stationary"), RATE, -508.63592),
        (HMM(2, hmm.SwitchingMean(sd="tied", slopes="tied", lags=4), start="stationary"), GROWTH, -181.26339),
    ],
)
def test_published_likelihoods_are_reached(model, X, published, seed):
    assert model.set_params(random_state=seed).fit(X).score(X) == pytest.approx(published, abs=5e-4)


@pytest.mark.parametrize(("covariates", "reference"), [(None, -1885.645), ("water", -1877.422)])
def test_the_elk_reach_their_references(covariates, reference):
    if not SERIES.is_dir():
        pytest.skip("needs the folder of real series")
    elk = [own for _, own in pd.read_csv(SERIES / "elk.csv").groupby("elk")]
    Z = covariates and [own[covariates] for own in elk]
    model = HMM(2, {"step": hmm.Gamma(), "angle": hmm.VonMises()}, random_state=0).fit(elk, covariates=Z)
    assert model.score(elk, covariates=Z) == pytest.approx(reference, abs=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_state_is_fitted_through_a_handful_of_frames(seed):
    model = HMM(3, Normal(lags=4), start="stationary", random_state=seed).fit(RATE)
    assert model.emission_[0].sd.min() > 0.01  # without the guard, six frames have a state with 0.002


def test_a_switching_autoregression_has_statsmodels_estimates_errors_and_probabilities():
    model = HMM(2, {0: Normal(sd="tied", lags=1)}, start="stationary", random_state=0).fit(RATE)
    summary, own = model.summary(RATE), model.emission_[0]
    start = [*model.transmat_[:, 0], *own.intercept, *own.slopes[:, 0], own.sd[0] ** 2]
    peer = sm.tsa.MarkovRegression(RATE[1:], 2, exog=RATE[:-1]).fit(start_params=start, em_iter=0)
    assert model.score(RATE) == pytest.approx(peer.llf, abs=1e-4)
    assert_allclose(start, peer.params, atol=2e-3)
    errors = summary.standard_errors
    found = [
        *errors["transmat_"][:, 0],
        *errors["0.intercept"],
        *errors["0.slopes"][:, 0],
        2 * own.sd[0] * errors["0.sd"][0],
    ]
    assert_allclose(found, peer.bse, rtol=0.01)
    assert_allclose(model.predict_proba(RATE)[1:], peer.smoothed_marginal_probabilities, atol=5e-3)
    assert_allclose(model.score_frames(RATE)[1:], peer.llf_obs, atol=0.02)
    assert (model.aic(RATE), model.bic(RATE)) == pytest.approx((peer.aic, peer.bic), abs=1e-3)


def test_hamiltons_model_has_statsmodels_probabilities():
    model = HMM(2, hmm.SwitchingMean([-0.4, 1.2], 0.8, [[0.1, -0.2, 0.3], [0, 0.1, -0.2]], lags=3), start="stationary")
    model.transmat_ = np.array([[0.75, 0.25], [0.1, 0.9]])
    peer = sm.tsa.MarkovAutoregression(GROWTH, 2, order=3).smooth(
        [0.75, 0.1, -0.4, 1.2, 0.64, 0.1, 0, -0.2, 0.1, 0.3, -0.2]
    )
    assert model.score(GROWTH) == pytest.approx(peer.llf, abs=1e-9)
    assert_allclose(model.predict_proba(GROWTH)[3:], peer.smoothed_marginal_probabilities, atol=1e-9)
    assert_allclose(model.filter(GROWTH)[3:], peer.filtered_marginal_probabilities, atol=1e-9)


def test_covariates_with_a_stationary_start_peak_where_statsmodels_does():
    Z = np.random.default_rng(0).normal(size=400)
    truth = HMM(2, Normal([0, 3], 1), start="stationary")
    truth.transmat_, truth.transmat_slopes_ = [[0.9, 0.1], [0.2, 0.8]], [[[0], [1]], [[-0.5], [0]]]
    X = truth.sample(400, 0, covariates=Z)[0]
    model = HMM(2, Normal(sd="tied"), start="stationary", random_state=0).fit(X, covariates=Z)
    logits = np.log(np.divide(*model.transition_matrices([0, 1]).T))  # of moving to state 0: (states, Z of 0 and 1)
    own, peer = model.emission_[0], sm.tsa.MarkovRegression(X, 2, exog_tvtp=sm.add_constant(Z))
    found = [*logits[:, 0], *np.diff(logits).ravel(), *own.mean, own.sd[0] ** 2]
    assert model.score(X, covariates=Z) == pytest.approx(peer.loglike(np.array(found)), abs=1e-8)
    assert model.score(X, covariates=Z) == pytest.approx(peer.fit(start_params=found, em_iter=0).llf, abs=1e-3)


@pytest.mark.parametrize(
    ("family", "peer"),
    [
        (Normal, sm.families.Gaussian()),
        (hmm.Poisson, sm.families.Poisson()),
        (hmm.Bernoulli, sm.families.Binomial()),
        (hmm.Gamma, sm.families.Gamma(sm.families.links.Log())),
    ],
)
def test_one_state_is_a_generalised_linear_model(family, peer):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"year": rng.uniform(2000, 2020, 300), "dose": rng.normal(size=300) * 1e-4})
    means = np.exp(0.05 * (table.year - 2010) + 3000 * table.dose)
    table["y"] = {hmm.Poisson: rng.poisson(means), hmm.Bernoulli: rng.random(300) < means / (1 + means)}.get(
        family, rng.gamma(3, means)
    )
    summary = HMM(1, {"y": family(on=["year", "dose"])}).fit(table).summary(table)
    expected = sm.GLM(table.y * 1.0, sm.add_constant(table[["year", "dose"]]), peer).fit()
    for found, wanted, tolerance in (
        (summary.estimates, expected.params, 1e-3),
        (summary.standard_errors, expected.bse, 0.06),
    ):
        assert_allclose([*found["y.intercept"], *found["y.slopes"][0]], wanted, rtol=tolerance)


def test_one_state_is_a_vector_autoregression():
    X = np.random.default_rng(0).normal(size=(200, 2)).cumsum(axis=0) @ [[1, 0.5], [0, 1]]
    model, peer = HMM(1, hmm.MultivariateNormal(lags=2)).fit(X), sm.tsa.VAR(X).fit(2)
    own = model.emission_[0, 1]
    assert model.score(X) == pytest.approx(peer.llf)
    assert_allclose(np.column_stack([own.intercept[0], own.slopes[0]]), peer.params.T, atol=1e-6)
    found = model.forecast_observations(X, 5)
    deviations = np.sqrt([np.diag(each) for each in peer.mse(5)] * np.array(peer.df_resid / peer.nobs))
    assert_allclose((found.mean - peer.forecast(X, 5)) / deviations, 0, atol=0.03)
    assert_allclose((found.upper - found.lower) / deviations, 2 * 1.96, atol=0.12)


@pytest.mark.parametrize(
    ("family", "distribution", "fixed"),
    [
        (hmm.StudentT(), stats.t(4, 1, 2), {}),
        (hmm.Gamma(), stats.gamma(0.3, scale=1e6), {"floc": 0}),
        (hmm.LogNormal(), stats.lognorm(2), {"floc": 0}),
        (hmm.Beta(), stats.beta(900, 0.4), {"floc": 0, "fscale": 1}),
        (hmm.VonMises(), stats.vonmises(40, 3.1), {"fscale": 1}),
    ],
)
def test_one_state_has_scipys_estimates(family, distribution, fixed):
    x = distribution.rvs(500, random_state=0)
    best = distribution.dist.logpdf(x, *distribution.dist.fit(x, **fixed)).sum()
    assert HMM(1, family).fit(x).score(x) == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(
    ("family", "simpler", "x"),
    [
        (hmm.StudentT(), Normal(), np.random.default_rng(0).uniform(size=500)),
        (hmm.NegativeBinomial(), hmm.Poisson(), np.random.default_rng(0).binomial(10, 0.5, 500)),
        (hmm.ZeroInflated(hmm.Poisson()), hmm.Poisson(), np.random.default_rng(0).binomial(4, 0.5, 500)),
    ],
)
def test_a_parameter_that_is_not_needed_goes_to_its_limit(family, simpler, x):
    model = HMM(1, family).fit(x)
    assert model.score(x) == pytest.approx(HMM(1, simpler).fit(x).score(x), abs=0.04)
    assert model.monitor_.iter < 40
    assert "at a limit" in repr(model.summary(x))


@pytest.mark.parametrize("length", [2, 40])
@pytest.mark.parametrize(
    "constraints",
    [None, [["stay", None, None], [0.2, None, None], [None, None, None]], np.where(np.eye(3), "stay", "go")],
)
def test_a_stationary_start_and_constraints_end_at_a_true_peak(constraints, length):
    truth = naive.random_model("poisson", 3, rng := np.random.default_rng(0), spread=5.0)
    X = list(truth.sample(length, rng, n_sequences=400 // length)[0].reshape(-1, length, 3))
    model = hmm.PoissonHMM(3, start="stationary", transmat_constraints=constraints, random_state=0).fit(X)
    best, fitted, shape = model.score(X), model.transmat_, np.shape(constraints)

    def loss(changes):
        matrix = fitted * np.exp(changes.reshape(3, 3))
        if shape and constraints[1][0] == 0.2:
            matrix[1] = 0.2, *(0.8 * matrix[1, 1:] / matrix[1, 1:].sum())
        elif shape:
            matrix = np.where(np.eye(3), *matrix[0, :2])
        model.transmat_ = matrix / matrix.sum(axis=1, keepdims=True)
        return -model.score(X)

    assert best == pytest.approx(-optimize.minimize(loss, np.zeros(9)).fun, abs=2e-3)


@pytest.mark.parametrize("durations", [hmm.Poisson([3, 400]), hmm.NegativeBinomial([5, 30], [0.3, 4])])
def test_long_stays_are_exact_even_where_the_model_does_not_expect_them(durations):
    model = HMM(2, Normal([0, 6], 1), durations=durations)
    model.startprob_, model.transmat_, model.durations_ = [0.5, 0.5], [[0, 1], [1, 0]], durations
    X = np.random.default_rng(0).normal(np.repeat([0, 6, 0, 6], [350, 2, 30, 320]))
    score, scores = model.score(X), stats.norm.logpdf(X[:, None], [0, 6])
    own = naive_columns.distribution(model.durations_, None, None, np.arange(2)[:, None])
    exactly = own.logpmf(np.arange(20_000))
    lasts, heard = (
        [exactly, np.logaddexp.accumulate(exactly[:, ::-1], axis=1)[:, ::-1]],
        np.cumsum([[0, 0], *scores], axis=0),
    )
    enter = np.full((len(X) + 1, 2), np.log(0.5))
    for t in range(1, len(X) + 1):  # every length of every stay
        ways = enter[:t] + heard[t] - heard[:t] + lasts[t == len(X)][:, t - 1 :: -1][:, :t].T
        enter[t] = np.logaddexp.reduce(ways, axis=0)[::-1]
    assert score == pytest.approx(np.logaddexp(*enter[-1]), abs=1e-7)
    follower = model.online_filter()
    for part in np.array_split(X, 9):
        follower.push(part)
    assert follower.log_likelihood == pytest.approx(score, abs=1e-7)
