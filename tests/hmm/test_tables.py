"""Tables and covariates in the forms in which people have them, and what is said of wrong ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from earmark import hmm
from earmark.hmm import HMM, Normal

RNG = np.random.default_rng(0)
IS_FAST = np.repeat([False, True, False, True], 30)
TABLE = pd.DataFrame(
    {
        "name": "ann",
        "step": RNG.gamma(2, 1 + 5 * IS_FAST),
        "gait": np.where(IS_FAST ^ (RNG.random(120) < 0.2), "run", "walk"),
        "is_wet": RNG.random(120) < 0.5,
        "wind": RNG.normal(size=120),
    }
)
FAMILIES = {"step": hmm.Gamma(on="wind"), "gait": hmm.Categorical(), "is_wet": hmm.Bernoulli()}
NEEDED = ["step", "gait", "is_wet", "wind"]


@pytest.fixture(scope="module")
def model():
    return HMM(2, FAMILIES, random_state=0).fit(TABLE)


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table[table.columns[::-1]],
        lambda table: table.convert_dtypes(),
        lambda table: table.astype({"gait": "category", "is_wet": int}),
        lambda table: table.astype(object),
        lambda table: table.to_dict("list"),
        lambda table: table[NEEDED].to_numpy(),
        lambda table: table[NEEDED].to_numpy().tolist(),
        lambda table: [table],
        lambda table: table.groupby("name"),
        lambda table: table.to_records(),
        lambda table: lambda: [table],
    ],
)
def test_every_form_of_a_table_gives_the_same_fit(model, form):
    assert model.score(form(TABLE)) == model.score(TABLE)
    assert HMM(2, FAMILIES, random_state=0).fit(form(TABLE)).score(TABLE) == pytest.approx(model.score(TABLE))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_every_kind_of_gap_is_missing(model, gap):
    table = TABLE.astype(object)
    table.loc[119, NEEDED] = gap
    assert model.score(table) == pytest.approx(model.score(TABLE[:119]))


def test_a_lone_family_serves_every_column_and_a_list_each_in_turn():
    table = TABLE[["step", "wind"]]
    lone, listed = (HMM(2, given, random_state=0).fit(table) for given in (Normal(), [Normal(), Normal()]))
    expected = hmm.GaussianHMM(2, random_state=0).fit(table).score(table)
    assert lone.score(table[["wind", "step"]]) == listed.score(table.to_numpy()) == pytest.approx(expected, abs=1e-3)
    with pytest.raises(ValueError, match="has the columns 0, 1, 2, but the model needs 0, 1"):
        HMM(2, Normal(), n_init=1).fit(table.to_numpy()).score(np.ones((5, 3)))


def test_samples_have_the_form_of_the_data_and_a_saved_model_reads_it(model, tmp_path):
    drawn = model.sample(50, 0, regressors=TABLE[:50])[0]
    assert (list(drawn.columns), set(drawn.gait), set(drawn.is_wet)) == (NEEDED, {"run", "walk"}, {0, 1})
    model.save(tmp_path / "model")
    assert hmm.load(tmp_path / "model").score(drawn) == model.score(drawn)


def test_a_filter_takes_a_row_at_a_time():
    families = {"step": Normal(lags=2), "gait": hmm.Categorical()}
    model = HMM(2, families, n_init=1, random_state=0).fit(TABLE, covariates=TABLE[["wind", "is_wet"]])
    follower, rows = model.online_filter(), TABLE[:9]
    pushed = [follower.push(row if n % 2 else row.to_dict(), row[["is_wet", "wind"]]) for n, row in rows.iterrows()]
    assert_allclose(np.vstack(pushed), model.filter(rows, covariates=rows[["wind", "is_wet"]]))


def test_lags_do_not_reach_into_another_sequence():
    model = HMM(2, {"step": Normal(lags=2)}, n_init=1, random_state=0).fit(TABLE)
    assert model.score(TABLE, [50, 1, 69]) == pytest.approx(model.score(TABLE[:50]) + model.score(TABLE[51:]))


def test_parameters_can_be_edited_in_place_again_and_again():
    model = HMM(2, {"step": hmm.Gamma()}, random_state=0).fit(TABLE)
    means, scores = model.emission_["step"].mean, [model.score(TABLE)]
    for _ in range(2):
        means *= 1.5
        scores.append(model.score(TABLE))
    assert scores[0] > scores[1] > scores[2]
    means[0] = -1
    with pytest.raises(ValueError, match=r"Gamma's mean\[0\] is -1; it must be above 0"):
        model.score(TABLE)


def test_units_and_offsets_change_nothing():
    def fit(step, wind):
        table = pd.DataFrame({"step": step, "wind": wind})
        model = HMM(2, {"step": hmm.StudentT(on="wind", lags=1)}, random_state=0).fit(table, covariates=wind)
        return model.score(table, covariates=wind)

    moved = fit(1e-9 * TABLE.step + 1e-4, 1e3 * TABLE.wind + 1e9)
    assert moved + 119 * np.log(1e-9) == pytest.approx(fit(TABLE.step, TABLE.wind), abs=0.01)


@pytest.mark.parametrize(
    ("family", "value", "message"),
    [
        (hmm.Gamma(), 0, r"is 0; for Gamma it must be above 0. ZeroInflated\(Gamma\(\)\) takes zeros"),
        (hmm.LogNormal(), -1, "is -1; for LogNormal it must be above 0"),
        (hmm.ZeroInflated(hmm.Gamma()), -1, "is -1; .* at least 0"),
        (hmm.Beta(), 1, "is 1; for Beta it must be above 0 and below 1"),
        (hmm.VonMises(), 90, "is 90; .* in radians"),
        (hmm.Poisson(), 1.5, "is 1.5; .* a whole number"),
        (hmm.NegativeBinomial(), -2, "is -2; .* a whole number from 0 up"),
        (hmm.Bernoulli(), 2, "is 2; .* 0 or 1"),
        (Normal(), np.inf, "is inf; .* finite"),
        (hmm.StudentT(), "n/a", "is 'n/a', which is not a number"),
        (hmm.Categorical([1, "b"]), "c", "is 'c', but the categories are 1, 'b'"),
    ],
)
def test_a_value_outside_the_support_is_named_by_row_and_column(family, value, message):
    usual = 0.5 if isinstance(family, hmm.Beta) else 1
    table = pd.DataFrame({"x": [usual, usual, value]}, index=list("abc"))
    with pytest.raises(ValueError, match=rf"X row 2 \(c\), column 'x', {message}"):
        HMM(2, {"x": family}).fit(table)
    with pytest.raises(ValueError, match=r"X\[1\] row 2"):
        HMM(2, {"x": family}).fit([table[:2], table])


@pytest.mark.parametrize(
    ("emission", "options", "message"),
    [
        ({"speed": Normal()}, {}, "has the columns 'name', .* but the model needs 'speed'"),
        ({"step": Normal}, {}, "Each column needs a family"),
        (Normal, {}, "Each column needs a family"),
        ([Normal()], {}, "has 1 families, but X has 5 columns"),
        ({"step": Normal(on="wind"), "wind": Normal()}, {}, "'wind' is used twice"),
        ({"step": Normal(mean=1, on="wind")}, {}, "give its intercept"),
        ({"step": Normal(slopes=1)}, {}, "only if it has regressors"),
        ({"step": Normal(sd=[1, 2, 3])}, {}, r"Normal's sd must be one entry, or fit the shape \(2,\)"),
        ({"step": Normal(lags=-1)}, {}, "lags must be a whole number"),
        ({"step": Normal(lags=200)}, {}, "'step' cannot be fitted: no frame has a value"),
        ({"step": hmm.SwitchingMean(lags=30)}, {}, "over 16,384 histories"),
        ({"step": hmm.MultivariateNormal()}, {}, "its key is a tuple"),
        ({"gait": hmm.Categorical(["run", "walk"], [0.5, None])}, {}, "all numbers, all None, or all one word"),
        ({"step": Normal()}, {"start": "steady"}, "start must be one of"),
        ({"step": Normal()}, {"start": "stationary", "topology": "left-to-right"}, "reach every other"),
        ({"step": Normal()}, {"start": "stationary", "durations": hmm.Poisson()}, "cannot go with durations"),
        ({"step": Normal()}, {"durations": "poisson"}, r"durations must be Poisson\(\)"),
        ({"step": Normal()}, {"durations": hmm.Categorical()}, r"as in Categorical\(20\)"),
        ({"step": hmm.SwitchingMean()}, {"durations": hmm.Poisson()}, "cannot go with an emission"),
        ({"step": Normal()}, {"transmat_constraints": [[0.7, 0.7], [None, None]]}, r"constraints\[0\] cannot sum to 1"),
        ({"step": Normal()}, {"transmat_constraints": [["a", None], [None, "a"]]}, "same words in both"),
    ],
)
def test_wrong_settings_are_explained(emission, options, message):
    with pytest.raises(ValueError, match=message):
        HMM(2, emission, **options).fit(TABLE)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (TABLE.wind[1:], "has 119 rows where there are 120 frames"),
        (TABLE.wind.mask(TABLE.index == 7), "row 7, column 'wind', is nan"),
        (TABLE.wind[::-1], "in another order"),
        (TABLE[["wind"]].assign(one=1), "column 'one' never changes"),
        (["wind", "rain"], "covariates names 'rain'"),
        (TABLE[["gait"]], "must be a rectangular array of real numbers"),
    ],
)
def test_wrong_covariates_are_explained(covariates, message):
    with pytest.raises(ValueError, match=message):
        HMM(2, {"step": Normal()}).fit(TABLE, covariates=covariates)


def test_groups_are_sequences_and_their_answers_keep_their_rows():
    table = TABLE.assign(name=["bo", "ann"] * 60)
    model = HMM(2, {"step": hmm.Gamma()}, n_init=1, random_state=0).fit(
        groups := table.groupby("name"), covariates="wind"
    )
    answers = model.predict_proba(groups, covariates=groups["wind"]).sort_index()
    assert_allclose(answers[::2], model.predict_proba(table[::2], covariates=table.wind[::2]))


def test_covariates_are_never_ignored_or_forgotten(model):
    with pytest.raises(ValueError, match="do not depend on covariates"):
        model.score(TABLE, covariates=TABLE.wind)
    lagged = TABLE.wind.shift()  # whose first row is missing, and drives nothing
    driven = HMM(2, {"step": Normal()}, random_state=0).fit(TABLE, covariates=lagged)
    assert driven.score(TABLE, covariates=lagged) == driven.score(TABLE, covariates=lagged.fillna(99).tolist())
    for method in (
        driven.score,
        driven.predict,
        driven.forecast,
        driven.online_filter().push,
        lambda _: driven.sample(5),
    ):
        with pytest.raises(ValueError, match="give them here too"):
            method(TABLE)
    assert not hasattr(driven.fit(TABLE), "transmat_slopes_")
