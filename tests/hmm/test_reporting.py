"""What a statistician reports: summaries, order, forecasts and data frames."""

import copy

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from earmark import hmm
from earmark.hmm import HMM, Normal

from . import naive

DAYS = pd.date_range("2020-01-01", periods=300, name="day")


def by_hand(families, **options):
    model = HMM(2, families, **options)
    model.startprob_, model.transmat_ = np.array([0.5, 0.5]), np.array([[0.9, 0.1], [0.2, 0.8]])
    return model


@pytest.fixture(scope="module")
def table():
    return by_hand({"level": Normal([0, 4], [1, 2]), "count": hmm.Poisson([1, 6])}).sample(300, 0)[0].set_axis(DAYS)


@pytest.fixture(scope="module")
def fitted(table):
    return HMM(2, {"level": Normal(), "count": hmm.Poisson()}, random_state=0).fit(table)


@pytest.mark.parametrize(
    "family", ["poisson", "multinomial", "gaussian full", "gaussian spherical", "mixture diag", *naive.EXTENDED]
)
def test_estimates_lie_about_a_standard_error_from_the_truth(family):
    truth = naive.random_model(family, 2, rng := np.random.default_rng(0), spread=3.0)
    X, states = naive.sample(truth, 50, rng, n_sequences=40)
    data = {"X": X, "lengths": [50] * 40, "states": np.where(rng.random(2000) < 0.3, states, -1)}
    data |= naive.drivers(truth, np.split(X, 40))
    summary, expected = copy.deepcopy(truth).fit(**data).summary(**data), truth.summary().estimates
    offsets = np.concatenate(
        [((summary.estimates[name] - own) / summary.standard_errors[name]).ravel() for name, own in expected.items()]
    )
    assert np.isfinite(offsets).sum() >= truth.n_parameters()
    assert np.nanmax(abs(offsets)) < 4.5
    assert 0.5 < np.nanstd(offsets) < 1.6


def test_known_states_give_the_textbook_errors_and_intervals():
    states = np.repeat([0, 1], [100, 400])
    x = np.random.default_rng(0).normal(np.repeat([0, 5e-6], [100, 400]), 1e-6)
    model = HMM(2, {0: Normal()}).fit(x, states=states, weights=[4])
    summary, sd = model.summary(x, states=states, weights=[4], level=0.9), model.emission_[0].sd
    assert_allclose(summary.standard_errors["0.mean"], sd / np.sqrt([400, 1600]), rtol=1e-3)
    assert_allclose(summary.standard_errors["0.sd"], sd / np.sqrt([800, 3200]), rtol=1e-3)
    assert_allclose(summary.upper["0.mean"] - summary.estimates["0.mean"], 1.645 * sd / np.sqrt([400, 1600]), rtol=1e-3)
    assert 0 < summary.lower["transmat_"][0, 1] < 0.01 < summary.upper["transmat_"][0, 1]
    assert np.isnan(summary.standard_errors["transmat_"][1]).all()  # that state is never left


def test_regressors_that_repeat_each_other_have_no_errors_and_the_rest_do(table):
    table = table.assign(twice=2 * table["count"], noise=np.random.default_rng(0).normal(size=300))
    errors = HMM(1, {"level": Normal(on=["count", "twice", "noise"])}).fit(table).summary(table).standard_errors
    assert_array_equal(np.isnan(errors["level.slopes"]), [[True, True, False]])
    assert np.isfinite(errors["level.sd"]).all()


def test_a_summary_prints_and_says_when_it_does_not_hold(fitted, table):
    lines = str(fitted.summary(table)).splitlines()
    assert (
        f"Log-likelihood {fitted.score(table):.3f}, AIC {fitted.aic(table):.3f}, BIC {fitted.bic(table):.3f}"
        in lines[1]
    )
    assert lines[4].split()[:2] == ["level.mean", "0"]
    assert fitted.summary(table).to_frame().loc["count.mean", 1, ""].estimate == fitted.emission_["count"].mean[1]
    assert "not at its best fit" in str(fitted.summary(table * 2))
    assert "give summary the data" in str(fitted.summary())


def test_held_and_tied_parameters_stay_so_and_are_not_counted(table):
    families = {"level": Normal(mean=[0, None, None], sd=["a", "b", "a"]), "count": hmm.Poisson("tied")}
    model = HMM(3, families, transmat_constraints=[[None, 0.05, None], [None] * 3, [None] * 3], random_state=0).fit(
        table
    )
    level = model.emission_["level"]
    assert (level.mean[0], level.sd[0], model.transmat_[0, 1]) == (0, level.sd[2], 0.05)
    assert level.sd[0] != level.sd[1]
    assert model.emission_["count"].mean == pytest.approx([table["count"].mean()] * 3)
    assert model.n_parameters() == 2 + 2 + 1 + 2 + 5
    level.sd[0] *= 2
    with pytest.raises(ValueError, match=r"emission_\['level'\].sd\[0\] is tied or held"):
        model.score(table)


@pytest.mark.parametrize(
    "family",
    ["poisson", "categorical", "gaussian diag", "mixture full", "columns continuous", "poisson + free durations"],
)
def test_every_seed_numbers_the_states_alike(family):
    truth = naive.random_model(family, 3, rng := np.random.default_rng(1), spread=4.0)
    truth.transmat_ = truth.transmat_ if truth.durations else 0.9 * np.eye(3) + 0.1 * truth.transmat_
    X = truth.sample(1500, rng)[0]
    paths = [
        type(truth)(**truth.get_params() | {"init_params": None, "random_state": seed}).fit(X).predict(X)
        for seed in range(3)
    ]
    assert all(np.mean(path == paths[0]) > 0.97 for path in paths)


def test_states_that_the_settings_tell_apart_keep_their_numbers():
    X = np.random.default_rng(0).normal(np.repeat([9, 5, 0], 50))
    assert_allclose(hmm.GaussianHMM(3).fit(X).means_.ravel(), [0, 5, 9], atol=0.4)
    for options in (
        {"topology": "left-to-right"},
        {"end_states": [2], "means_prior": [[9], [5], [0]], "means_weight": 5},
    ):
        model = hmm.GaussianHMM(3, random_state=0, **options).fit(X)
        assert model.predict(X)[-1] == 2
        with pytest.raises(ValueError, match=r"topology forbids|tell these states apart"):
            model.reorder_states([2, 1, 0])
    assert HMM(3, Normal(mean=[9, None, None]), random_state=0).fit(X).emission_[0].mean[0] == 9


def test_a_forecast_has_the_quantiles_of_the_mixture_of_states(fitted, table):
    found, shares = fitted.forecast_observations(table, 4, level=0.9), fitted.forecast(table, 4).to_numpy()
    level, count = fitted.emission_.values()
    assert_allclose(found.mean, shares @ np.column_stack([level.mean, count.mean]))
    for ends, share in (found.lower, 0.05), (found.upper, 0.95):
        assert_allclose((shares * stats.norm.cdf(ends[["level"]], level.mean, level.sd)).sum(axis=1), share)
        below, within = (
            (shares * stats.poisson.cdf(ends[["count"]] - less, count.mean)).sum(axis=1) for less in (1, 0)
        )
        assert ((below < share) & (share <= within) & (ends["count"] % 1 == 0)).all()
    assert found.mean.index.equals(pd.date_range("2020-10-27", periods=4))


@pytest.mark.parametrize(
    "family", ["mixture full", "multinomial", *(each for each in naive.EXTENDED if "categorical" not in each)]
)
def test_forecasts_cover_what_follows_as_often_as_they_say(family):
    model, steps = naive.random_model(family, 2, rng := np.random.default_rng(0)), 3
    inside = []
    for _ in range(8):
        X = naive.sample(model, 20, rng)[0] * 1.0
        options = naive.drivers(model, X) | ({"regressors": X[-steps:, 3]} if "regressions" in family else {})
        found = model.forecast_observations(X[:-steps], steps, 0.8, **options)
        actual = X[-steps:, : found.mean.shape[1]]
        if "continuous" in family:
            actual[:, 2] = found.mean[:, 2] + (actual[:, 2] - found.mean[:, 2] + np.pi) % (2 * np.pi) - np.pi
        inside += ((found.lower <= actual) & (actual <= found.upper))[~np.isnan(found.mean)].tolist()
    assert 0.68 < np.mean(inside) < (0.92 if family.endswith(("full", "continuous", "autoregressions")) else 1.01)


def test_simulated_steps_of_hamiltons_model_have_the_exact_mean():
    model = by_hand(hmm.SwitchingMean([0, 5], 1, [0.5, 0.3], lags=2))
    X = model.sample(30, 1)[0]
    shares = model.predict_proba(np.vstack([X, np.full((4, 1), np.nan)]))[-6:] @ [0, 5]
    deviations = list(X[-2:, 0] - shares[:2])
    for _ in range(4):
        deviations.append(0.5 * deviations[-1] + 0.3 * deviations[-2])
    found = model.forecast_observations(X, 4).mean[:, 0]
    assert found[0] == pytest.approx(shares[2] + deviations[2])
    assert_allclose(found, shares[2:] + deviations[2:], atol=0.07)


def test_an_anomaly_has_the_lowest_score_and_a_residual_far_in_the_tail(fitted, table):
    odd = table.astype(float)
    odd.iloc[100, 0], odd.iloc[50] = 60, np.nan
    scores, residuals = fitted.score_frames(odd), fitted.pseudo_residuals(odd)
    assert (scores.idxmin(), np.flatnonzero(scores.isna()).tolist()) == (DAYS[100], [50])
    assert 20 < residuals.level.max() == residuals.level.iloc[100] < 37
    assert list(residuals.columns) == ["level", "count"]


def test_an_impossible_frame_does_not_hide_the_later_ones():
    scores = by_hand(hmm.Categorical(3, [[0.9, 0.1, 0], [0.1, 0.9, 0]])).score_frames([0, 2, 1])
    assert scores[1] == -np.inf
    assert scores[2] == pytest.approx(
        np.log(np.array([0.9, 0.1]) @ np.linalg.matrix_power([[0.9, 0.1], [0.2, 0.8]], 2) @ [0.1, 0.9])
    )


def test_a_data_frame_is_answered_with_its_index(fitted, table):
    parts = [table[:100], table[100:]]
    for answer in fitted.predict(table), fitted.predict_proba(parts), fitted.filter(table), fitted.decode(table)[1]:
        assert answer.index.equals(DAYS)
    assert isinstance(fitted.predict_proba(table.to_numpy()), np.ndarray)
    classic = hmm.GaussianHMM(2, random_state=0).fit(table)
    assert isinstance(classic.predict_proba(table), np.ndarray)  # as hmmlearn's users expect
    assert classic.score_frames(table).index.equals(DAYS)
    assert classic.set_params(as_frame=True).predict(table).index.equals(DAYS)


def test_the_number_of_states_is_chosen_with_lags_categories_and_covariates(table):
    table = table.assign(kind=np.where(table.level > 2, "high", "low"), wind=np.cos(np.arange(300)))
    blank = HMM(
        1, {"count": hmm.Poisson(), "kind": hmm.Categorical(), "level": Normal(lags=1)}, random_state=0, n_init=1
    )
    for criterion in "bic", "held-out":
        choice = hmm.select_n_states(blank, table, None, [1, 2], criterion, covariates=table.wind)
        assert choice.n_states == 2
        assert choice.model.emission_["kind"].categories == ["high", "low"]
        assert choice.model.bic(table, covariates=table[["wind"]]) > 0
        assert list(choice.model.covariate_names_in_) == ["wind"]


def test_plots_show_the_residuals_and_the_expected_counts(fitted, table):
    matplotlib.use("agg")
    from earmark.hmm import plots

    drawn = plots.residuals(fitted, table).axes[0].lines[0].get_ydata()
    assert_allclose(drawn, fitted.pseudo_residuals(table).level)
    for ax in plots.distributions(fitted, table).axes:
        assert ax.lines[-1].get_ydata().sum() == pytest.approx(300, rel=0.04)
    assert_array_equal(plots.decoding(fitted, table).axes[2].lines[0].get_xdata(), DAYS)
