"""Changing the import changes no answer."""

import inspect
import pickle

import hmmlearn.hmm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from earmark import hmm

from . import naive


def pair(family, states=3, **options):
    return [
        naive.random_model(family, states, np.random.default_rng(1), library=each, **options)
        for each in (hmm, hmmlearn.hmm)
    ]


@pytest.mark.parametrize("name", ["CategoricalHMM", "GaussianHMM", "GMMHMM", "PoissonHMM", "MultinomialHMM"])
def test_constructors_take_the_same_arguments_in_the_same_order(name):
    ours, theirs = (inspect.signature(getattr(library, name)).parameters for library in (hmm, hmmlearn.hmm))
    assert [(each.name, each.kind) for each in ours.values() if each.name in theirs] == [
        (each.name, each.kind) for each in theirs.values()
    ]
    assert {each.kind for each in ours.values() if each.name not in theirs} == {inspect.Parameter.KEYWORD_ONLY}
    assert {key for key in theirs if ours[key].default != theirs[key].default} <= {
        "init_params",
        "min_covar",
        "covars_prior",
        "n_iter",
        "tol",
        "startprob_prior",
    }


@pytest.mark.parametrize("family", naive.FAMILIES)
def test_inference_matches(family):
    ours, theirs = pair(family)
    X, lengths = ours.sample(300, 0)[0], [100, 1, 199]
    assert ours.score(X, lengths) == pytest.approx(theirs.score(X, lengths), rel=1e-12)
    assert_allclose(ours.predict_proba(X, lengths), theirs.predict_proba(X, lengths), atol=1e-10)
    for algorithm in "viterbi", "map":
        assert ours.decode(X, lengths, algorithm)[0] == pytest.approx(theirs.decode(X, lengths, algorithm)[0])
    assert (ours.predict(X, lengths) == theirs.predict(X, lengths)).mean() > 0.97
    assert_allclose(ours.get_stationary_distribution(), theirs.get_stationary_distribution())
    if not family.startswith("mixture"):  # hmmlearn counts one state's weights, not every state's
        assert ours.aic(X, lengths) == pytest.approx(theirs.aic(X, lengths))
        assert ours.bic(X, lengths) == pytest.approx(theirs.bic(X, lengths))


@pytest.mark.parametrize("states", [3, 11])
def test_ties_between_paths_break_the_same_way(states):
    models = pair("categorical", states)
    for model in models:
        model.startprob_, model.transmat_ = np.full(states, 1 / states), np.full((states, states), 1 / states)
        model.emissionprob_ = np.full((states, 5), 0.2)
    assert_array_equal(*(model.predict([[0], [1], [2]]) for model in models))


@pytest.mark.parametrize("priors", [False, True])
@pytest.mark.parametrize("family", naive.FAMILIES)
def test_training_matches(family, priors):
    options = {"n_iter": 4, "tol": -np.inf}
    if family.startswith("gaussian"):
        options["covars_prior"] = 0.01 * priors
    if priors:
        options |= {"startprob_prior": 2.0, "transmat_prior": np.arange(1, 10).reshape(3, 3)}
        options |= {"emissionprob_prior": 1.5} if family == "categorical" else {}
        options |= {"means_prior": 0.5, "means_weight": 2.0, "covars_weight": 6.0} if " " in family else {}
        options |= {"covars_prior": 0.3, "weights_prior": 2.0} if family.startswith("mixture") else {}
    # hmmlearn takes a mixture's variances about the old means, which is right only while the means stand still.
    for params in ("stwm", "stwc") if family.startswith("mixture") else (pair(family)[1].params,):
        ours, theirs = pair(family, params=params, **options)
        if family == "mixture spherical" and not priors:
            theirs.covars_prior = -2.5  # its default is no prior only when n_mix equals n_features
        X, lengths = ours.sample(600, 0)[0], [200, 1, 399]
        ours.fit(X, lengths), theirs.fit(X, lengths)
        assert_allclose(ours.monitor_.history, theirs.monitor_.history, rtol=1e-10)
        assert ours.score(X, lengths) == pytest.approx(theirs.score(X, lengths), rel=1e-10)
        assert_allclose(ours.transmat_, theirs.transmat_, atol=1e-9)


@pytest.mark.parametrize("family", ["categorical", "gaussian full", "mixture diag"])
def test_pickles_and_clones(family):
    model = pair(family, random_state=3)[0]
    X = model.sample(100)[0]
    assert pickle.loads(pickle.dumps(model.fit(X))).score(X) == model.score(X)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(hmm.NotFittedError, match="startprob_"):
        clone(model).score(X)


def test_grid_search_finds_the_number_of_states():
    teacher = naive.random_model("gaussian diag", 3, np.random.default_rng(0), spread=5.0)
    sequences = [teacher.sample(40 + n, n)[0] for n in range(12)]
    search = GridSearchCV(hmm.GaussianHMM(random_state=0), {"n_components": [1, 2, 3]}, cv=3, error_score="raise")
    assert search.fit(sequences).best_params_ == {"n_components": 3}
    assert search.fit(np.concatenate(sequences)).best_params_ == {"n_components": 3}


def test_every_form_of_input_gives_the_same_score():
    model = pair("poisson")[0]
    X = model.sample(20, 0)[0]
    expected = model.score(X, [10, 10])
    for form in X.tolist(), pd.DataFrame(X), pd.DataFrame(X).astype("Int64"), np.asfortranarray(X), X.astype("f4"):
        assert model.score(form, (10, 10)) == expected
    for form in [X[:10], X[10:]], X.reshape(2, 10, 3), [pd.DataFrame(X[:10]), X[10:].tolist()]:
        assert model.score(form) == expected
    gaps = np.where(X[0, 0] == X, np.nan, X)
    for form in np.ma.masked_invalid(gaps), pd.DataFrame(gaps).astype("Int64"):
        assert model.score(form) == model.score(gaps)

    model = pair("categorical")[0]
    for form in [0, 4, 2], [[0, 4, 2]], pd.Series([0, 4, 2]), np.array([[0, 4, 2]], "u1"), np.array([0.0, 4, 2]):
        assert model.score(form) == model.score([[0], [4], [2]])
    assert model.score([[0, 4], [2]]) == model.score([0, 4, 2], [2, 1])
