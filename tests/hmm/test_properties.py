"""What must hold for every emission family."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp, softmax

from earmark import hmm

from . import naive
from .naive import drivers

seeds = st.integers(0, 2**32).map(np.random.default_rng)
topologies = st.sampled_from(["full", "chain", "sparse"])
sizes = st.sampled_from([1, 2, 4, 5, 8, 9, 19])
pytestmark = pytest.mark.parametrize("family", [*naive.FAMILIES, *naive.EXTENDED])


def tolerance(family):
    """A regression on fewer frames than it has coefficients turns rounding into more."""
    return 1e-8 if family in naive.FAMILIES else 1e-4


def draw(model, rng, longest=40, count=4, gaps=False):
    sequences = [naive.sample(model, rng.integers(1, longest + 1), rng)[0] for _ in range(count)]
    if gaps:
        columns = 1 if isinstance(model, hmm.MultinomialHMM) else sequences[0].shape[1]
        sequences = [np.where(rng.random((len(X), columns)) < 0.25, np.nan, X) for X in sequences]
    return sequences


@given(rng=seeds, states=st.integers(1, 4), topology=topologies, gaps=st.booleans(), must_end=st.booleans())
def test_agrees_with_path_enumeration(family, rng, states, topology, gaps, must_end):
    model = naive.random_model(family, states, rng, topology)
    [X] = draw(model, rng, longest=5, count=1, gaps=gaps)
    model.end_states = [-1] if must_end else None
    paths, joint = naive.enumerate_paths(model, X)
    Z = drivers(model, X)
    assert model.score(X, **Z) == pytest.approx(logsumexp(joint), abs=1e-10)
    best, path = model.decode(X, **Z)
    assert best == pytest.approx(joint.max(), abs=1e-10)
    if best > -np.inf:
        assert joint[(paths == path).all(axis=1)] == pytest.approx([best], abs=1e-10)
        assert_allclose(model.predict_proba(X, **Z), naive.posteriors_of(paths, joint, states), atol=1e-11)
        scores, found = model.best_paths(X, 40, **Z)
        assert_allclose(scores, -np.sort(-joint[joint > -np.inf])[:40], atol=1e-10)
        assert_allclose(joint[np.ravel_multi_index(found.T, [states] * len(X))], scores, atol=1e-10)
        assert len(np.unique(found, axis=0)) == len(found)


def test_paths_are_drawn_as_often_as_they_are_likely(family):
    model = naive.random_model(family, 3, rng := np.random.default_rng(0), spread=0.5)
    X, draws = naive.sample(model, 4, rng)[0] * 1.0, 20_000
    X[2] = np.nan
    for frames, drawn in [
        (X, model.sample_posterior(X, n_paths=draws, random_state=rng, **drivers(model, X))),
        (X * np.nan, naive.sample(model, 4, rng, n_sequences=draws)[1].reshape(draws, 4)),
    ]:
        expected = draws * softmax(naive.enumerate_paths(model, frames)[1])
        counts = np.bincount(np.ravel_multi_index(drawn.T, [3] * 4), minlength=81)
        assert (abs(counts - expected) <= 4.5 * np.sqrt(expected) + 2 * (expected > 0)).all()


@given(rng=seeds, states=sizes, topology=topologies, spread=st.sampled_from([1.0, 100.0]))
def test_posteriors_sum_to_one(family, rng, states, topology, spread):
    model = naive.random_model(family, states, rng, topology, spread)
    backwards = [X[::-1] for X in draw(model, rng, gaps=True)]
    for method in model.predict_proba, model.filter:
        assert_allclose(method(backwards, **drivers(model, backwards)).sum(axis=1), 1, atol=1e-12)


@given(rng=seeds, states=sizes, topology=topologies, gaps=st.booleans(), viterbi=st.booleans(), priors=st.booleans())
def test_training_never_lowers_its_objective_and_keeps_zeros(family, rng, states, topology, gaps, viterbi, priors):
    X = draw(naive.random_model(family, 3, rng), rng, count=6, gaps=gaps)
    training = "viterbi" if viterbi else "baum-welch"
    model = naive.random_model(family, states, rng, topology, n_iter=8, tol=-np.inf, training=training)
    if priors:
        strengths = {"startprob_prior": 2, "transmat_prior": 1.5, "emissionprob_prior": 2, "weights_prior": 3}
        strengths |= {"means_weight": 2, "means_prior": 1, "covars_weight": 5, "lambdas_prior": 2, "lambdas_weight": 1}
        strengths["covars_prior"] = np.eye(3) if family.endswith(("full", "tied")) else 0.5
        model.set_params(**{name: value for name, value in strengths.items() if name in model.get_params()})
    forbidden = model.transmat_ == 0
    objective = np.array(model.fit(X, weights=rng.uniform(0.5, 2, len(X)), **drivers(model, X)).monitor_.objective)
    assert len(objective) == 8
    assert (np.diff(objective) > -1e-7 * (1 + abs(objective[1:]))).all()
    assert not model.transmat_[forbidden].any()
    assert all(np.isfinite(value).all() for value in naive.parameters(model).values())
    assert_allclose(model.transmat_.sum(axis=1), 1)


def permuted(model, order):
    other = copy.deepcopy(model).reorder_states(order)
    assert_array_equal(other.transmat_, model.transmat_[order][:, order])
    return other


@given(rng=seeds, states=sizes, topology=topologies)
def test_permuting_states_changes_nothing(family, rng, states, topology):
    model = naive.random_model(family, states, rng, topology, n_iter=1)
    X, order = draw(model, rng, longest=100), rng.permutation(states)
    other = permuted(model, order)
    Z = drivers(model, X)
    assert other.score(X, **Z) == pytest.approx(model.score(X, **Z), rel=1e-12)
    assert other.decode(X, **Z)[0] == pytest.approx(model.decode(X, **Z)[0], rel=1e-12)
    assert_allclose(other.predict_proba(X, **Z), model.predict_proba(X, **Z)[:, order], atol=1e-11)
    if not (Z and model.durations):  # there the odds are against a row's first move, which sways a damped step
        naive.assert_same_parameters(other.fit(X, **Z), permuted(model.fit(X, **Z), order), tolerance(family))


@settings(max_examples=5)
@given(rng=seeds, states=sizes, topology=topologies, must_end=st.booleans())
def test_threads_and_chunks_change_nothing(family, rng, states, topology, must_end):
    model = naive.random_model(family, states, rng, topology, n_iter=1)
    X = draw(model, rng, longest=150, count=5, gaps=True)
    Z = drivers(model, X)
    model.end_states = (
        np.flatnonzero(model.filter(X, **Z)[np.cumsum([len(x) for x in X]) - 1].max(0) > 0.2 / states).tolist()
        if must_end
        else None
    )

    def answers(threads, chunk):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("earmark.hmm.engine.scores.CHUNK_NUMBERS", chunk)
            patch.setattr("earmark.hmm.estimators.inputs._COPY_UP_TO", chunk)
            hmm.set_threads(threads)
            own = copy.deepcopy(model)
            found = [
                method(X, **Z) for method in (own.score_sequences, own.predict_proba, own.filter, own.score_frames)
            ]
            return [*found, own.decode(X, **Z)[0], *naive.parameters(own.fit(X, **Z)).values()]

    for whole, chunked, threaded in zip(answers(1, 1 << 20), answers(1, 1), answers(3, 1), strict=True):
        assert_allclose(chunked, whole, rtol=tolerance(family), atol=tolerance(family))
        assert_array_equal(threaded, chunked)


@given(rng=seeds, states=sizes)
def test_a_weight_is_a_number_of_repeats(family, rng, states):
    model = naive.random_model(family, states, rng, n_iter=1, training=rng.choice(["baum-welch", "viterbi"]).item())
    X = draw(model, rng, longest=100, count=3)
    again = [X[0], X[0], X[2]]
    repeated = copy.deepcopy(model).fit(again, **drivers(model, again))
    shared = copy.deepcopy(model).fit(again, weights=[1.5, 0.5, 1], **drivers(model, again))
    naive.assert_same_parameters(shared, repeated, max(tolerance(family), 1e-6))
    assert model.fit(X, weights=[2, 0, 1], **drivers(model, X)).monitor_.history == pytest.approx(
        repeated.monitor_.history
    )
    if family in naive.FAMILIES:  # Newton's steps also depend on the spread of the data, in which repeats count
        naive.assert_same_parameters(model, repeated, 1e-6)


@given(rng=seeds, states=sizes, topology=topologies)
def test_online_filtering_is_the_posterior_of_the_frames_so_far(family, rng, states, topology):
    model = naive.random_model(family, states, rng, topology, spread=20.0)
    X = naive.sample(model, 30, rng)[0][::-1]
    follower, Z, ahead = model.online_filter(), drivers(model, X), drivers(model, X, more=3)
    parts = np.split(np.arange(30), np.sort(rng.integers(31, size=5)))
    pushed = np.concatenate([follower.push(X[part], *(rows[part] for rows in Z.values())) for part in parts])
    so_far = [model.score_samples(X[: t + 1], **drivers(model, X[: t + 1])) for t in range(30)]
    assert_allclose(pushed, [posteriors[-1] for _, posteriors in so_far], atol=1e-9)
    assert_allclose(pushed, model.filter(X, **Z), atol=1e-9)
    assert follower.log_likelihood == pytest.approx(model.score(X, **Z), rel=1e-11)
    assert_allclose(np.nancumsum(model.score_frames(X, **Z)), [score for score, _ in so_far], rtol=1e-11, atol=1e-11)
    unseen = model.predict_proba(np.vstack([X, np.full((3, X.shape[1]), np.nan)]), **ahead)[-3:]
    assert_allclose(model.forecast(X, 3, **ahead), unseen, atol=1e-9)
    assert_allclose(follower.forecast(3, *(rows[-3:] for rows in ahead.values())), unseen, atol=1e-9)


def test_training_on_its_own_samples_and_states_recovers_a_model(family):
    rng = np.random.default_rng(0)
    model = naive.random_model(family, 3, rng, spread=4.0, n_iter=1 if family in naive.FAMILIES else 4)
    X, states = naive.sample(model, 100, rng, n_sequences=2000)
    fitted = copy.deepcopy(model).fit(X, [100] * 2000, states=states, **drivers(model, np.split(X, 2000)))
    naive.assert_same_parameters(fitted, model, 0.06)


def test_the_residuals_of_its_own_samples_are_standard_normal(family):
    model = naive.random_model(family, 3, rng := np.random.default_rng(0))
    X = naive.sample(model, 4000, rng)[0]
    for column in model.pseudo_residuals(X, random_state=rng, **drivers(model, X))[2:].T:
        assert stats.kstest(column, "norm").pvalue > 1e-4
        assert abs(np.corrcoef(column[1:], column[:-1])[0, 1]) < 0.06


def test_the_same_random_state_gives_the_same_fit_and_saving_keeps_it(family, tmp_path):
    rng = np.random.default_rng(0)
    model = naive.random_model(family, 3, rng)
    X, settings = (
        draw(model, rng, longest=200),
        model.get_params() | {"init_params": None, "random_state": 5, "n_init": 2},
    )
    fitted = type(model)(**settings).fit(X, **(Z := drivers(model, X)))
    fitted.save(tmp_path / "model")
    twins = type(model)(**settings).fit(X, **Z), copy.deepcopy(fitted).fit(X, **Z), pickle.loads(pickle.dumps(fitted))
    for other in *twins, hmm.load(tmp_path / "model"):
        naive.assert_same_parameters(other, fitted, 0)
        assert other.bic(X, **Z) == fitted.bic(X, **Z)
        assert repr(other) == repr(fitted)
