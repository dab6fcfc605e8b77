"""The variational estimators, against hmmlearn's and against the exact evidence."""

import copy

import numpy as np
import pytest
from hmmlearn import vhmm as theirs
from numpy.testing import assert_allclose
from scipy import stats

from earmark import hmm
from earmark.hmm import vhmm

from . import naive

KINDS = ["categorical", "gaussian full", "gaussian tied", "gaussian diag", "gaussian spherical"]
pytestmark = pytest.mark.filterwarnings("error::earmark.hmm.ConvergenceWarning")


def blank(library, kind, states=3, **options):
    if kind == "categorical":
        return library.VariationalCategoricalHMM(states, **options)
    return library.VariationalGaussianHMM(states, kind.split()[1], **options)


def data(kind, frames=300):
    truth = naive.random_model(kind, 3, rng := np.random.default_rng(1), spread=3.0)
    truth.transmat_ = 0.8 * np.eye(3) + 0.2 * truth.transmat_
    return truth.sample(frames, rng)[0]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_each_iteration_is_hmmlearns(kind, backwards):
    X, lengths = data(kind), [100, 200]
    peer = blank(theirs, kind, n_iter=1, random_state=0).fit(X, lengths)
    names = [name for name in vars(peer) if name.endswith(("_prior_", "_posterior_"))]
    own = blank(vhmm, kind, n_iter=4, tol=-np.inf, init_params="")
    for name in names[::-1] if backwards else names:
        setattr(own, name, getattr(peer, name))
    peer.init_params, peer.monitor_.n_iter, peer.monitor_.tol, peer.n_iter = "", 4, -np.inf, 4
    peer.fit(X, lengths)
    own.fit(X, lengths)
    for name in [*names, *naive.parameters(own)]:
        assert_allclose(getattr(own, name), getattr(peer, name), rtol=1e-7, atol=1e-9, err_msg=name)
    omitted = 0 if kind == "categorical" else X.size * np.log(2 * np.pi) / 2
    assert_allclose(np.add(own.monitor_.history, omitted), list(peer.monitor_.history)[-4:], rtol=1e-9)
    assert own.score(X, lengths) == pytest.approx(peer.score(X, lengths))


def test_with_one_state_the_bound_is_the_evidence():
    X = np.random.default_rng(0).normal(3, 2, (12, 2))
    model = vhmm.VariationalGaussianHMM(1, means_prior=[1, 2], beta_prior=0.5, dof_prior=4, scale_prior=np.eye(2)).fit(
        X
    )
    mean, beta, dof, scale, evidence = np.array([1.0, 2]), 0.5, 4, np.eye(2), 0
    for x in X:  # each frame's predictive density, given those before
        evidence += stats.multivariate_t.logpdf(x, mean, scale * (beta + 1) / (beta * (dof - 1)), dof - 1)
        scale = scale + beta / (beta + 1) * np.outer(x - mean, x - mean)
        mean, beta, dof = (beta * mean + x) / (beta + 1), beta + 1, dof + 1
    assert model.monitor_.history[-1] == pytest.approx(evidence)


@pytest.mark.parametrize("kind", KINDS)
def test_a_default_fit_leaves_spare_states_unused_and_saves(kind, tmp_path):
    X = data(kind, 1500) * 1.0
    X[::17, 0] = np.nan
    model = blank(vhmm, kind, 5, random_state=0).fit(X)
    assert (np.diff(model.monitor_.history) > -1e-7).all()
    assert 2 <= np.count_nonzero(model.predict_proba(X).sum(axis=0) > 5) <= 3
    model.save(tmp_path / "model")
    loaded, turned = hmm.load(tmp_path / "model"), copy.deepcopy(model).reorder_states([4, 0, 1, 2, 3])
    assert_allclose(turned.transmat_posterior_[1:, 1:], model.transmat_posterior_[:4, :4])
    for other in loaded, turned:
        other.set_params(init_params="", n_iter=1, tol=-np.inf).fit(X)
        assert other.monitor_.history[0] == pytest.approx(model.monitor_.history[-1], abs=0.01)


def test_units_do_not_change_the_fit():
    X = data("gaussian full")
    usual, tiny = (vhmm.VariationalGaussianHMM(3, random_state=0).fit(X * unit) for unit in (1, 1e-6))
    assert_allclose(tiny.covars_, usual.covars_ * 1e-12, rtol=1e-3)


def test_weights_known_states_and_topology_are_counts():
    model = vhmm.VariationalCategoricalHMM(2, topology="left-to-right")
    model.fit([[0, 0, 1], [1, 1]], weights=[2, 1], states=[[0, 0, 1], [0, 1]])
    assert_allclose(model.transmat_posterior_, [[2.5, 3.5], [0, 0.5]])
    assert_allclose(model.emissionprob_posterior_, [[4.5, 1.5], [0.5, 3.5]])
    with pytest.raises(ValueError, match="read-only"):
        model.transmat_posterior_[0, 0] = 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "stationary"}, "stationary start"),
        ({"dof_prior": 2}, r"dof_prior\[0\] is 2; it must be above 2"),
        ({"scale_prior": np.ones((3, 3))}, r"scale_prior\[0\] must be positive-definite"),
        ({"beta_prior": [1, 2]}, r"beta_prior must be .* shape \(3,\)"),
    ],
)
def test_wrong_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        vhmm.VariationalGaussianHMM(3, **options).fit(data("gaussian full"))
