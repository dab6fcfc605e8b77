"""Slow, plain references: densities from SciPy, path enumeration, and recursions wholly in logarithms."""

import itertools

import numpy as np
from scipy import stats
from scipy.special import logsumexp

from earmark import hmm

FAMILIES = ["categorical", "poisson", "multinomial"]
FAMILIES += [f"{kind} {tie}" for kind in ("gaussian", "mixture") for tie in ("spherical", "diag", "full", "tied")]
ATTRIBUTES = "startprob_", "transmat_", "emissionprob_", "lambdas_", "weights_", "means_", "covars_"


def parameters(model):
    return {name: np.array(getattr(model, name)) for name in ATTRIBUTES if hasattr(model, name)}


def assert_same_parameters(left, right, tolerance=1e-8):
    for name, value in parameters(left).items():
        np.testing.assert_allclose(value, getattr(right, name), rtol=tolerance, atol=tolerance, err_msg=name)


def random_transitions(states, topology, rng):
    steps = np.arange(states) - np.arange(states)[:, None]
    allowed = {
        "full": steps < np.inf,
        "chain": (steps >= 0) & (steps <= 2),
        "sparse": (steps == 0) | (rng.random(steps.shape) < 2.5 / states),
    }[topology]
    weights = allowed * rng.uniform(0.1, 1, allowed.shape)
    return weights / weights.sum(axis=1, keepdims=True)


def random_model(family, states, rng, topology="full", spread=2.0, library=hmm, **options):
    options = {"init_params": ""} | options
    kind, _, tie = family.partition(" ")
    features = 3
    if kind in ("categorical", "multinomial"):
        model = (
            library.CategoricalHMM(states, **options)
            if kind == "categorical"
            else library.MultinomialHMM(states, 6, **options)
        )
        model.emissionprob_ = rng.dirichlet(np.ones(5), states)
    elif kind == "poisson":
        model = library.PoissonHMM(states, **options)
        model.lambdas_ = rng.uniform(0.5, 4 * spread, (states, features))
    else:
        each = (states,) if kind == "gaussian" else (states, 2)
        if kind == "gaussian":
            model = library.GaussianHMM(states, tie, **options)
        else:
            model = library.GMMHMM(states, 2, covariance_type=tie, **options)
            model.weights_ = rng.dirichlet([3, 3], states)
        model.means_ = rng.normal(0, spread, (*each, features))
        roots = rng.normal(size=(*(each[:-1] if tie == "tied" else each), features, features))
        plain = rng.uniform(0.5, 2, each if tie == "spherical" else (*each, features))
        model.covars_ = roots @ roots.mT / features + np.eye(features) / 2 if tie in ("full", "tied") else plain
    model.startprob_ = np.eye(states)[0] if topology == "chain" else rng.dirichlet(np.ones(states))
    model.transmat_ = random_transitions(states, topology, rng)
    return model


def frame_density(model, state, frame):
    seen = ~np.isnan(frame)
    if not seen.any():
        return 0.0
    if isinstance(model, hmm.CategoricalHMM):
        return log(model.emissionprob_[state, int(frame[0])])
    if isinstance(model, hmm.MultinomialHMM):
        return stats.multinomial.logpmf(frame, frame.sum(), model.emissionprob_[state])
    if isinstance(model, hmm.PoissonHMM):
        return stats.poisson.logpmf(frame[seen], model.lambdas_[state, seen]).sum()
    if isinstance(model, hmm.GaussianHMM):
        parts = [(1.0, model.means_[state], model.covars_[state])]
    else:
        covars = [model.covars_[state]] * model.n_mix if model.covariance_type == "tied" else model.covars_[state]
        covars = [c if np.ndim(c) == 2 else c * np.eye(len(frame)) for c in covars]
        parts = zip(model.weights_[state], model.means_[state], covars, strict=True)
    normal = stats.multivariate_normal.logpdf
    return logsumexp([np.log(w) + normal(frame[seen], m[seen], c[np.ix_(seen, seen)]) for w, m, c in parts])


def densities(model, X):
    return np.array([[frame_density(model, state, frame) for state in range(model.n_components)] for frame in X])


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(values)


def enumerate_paths(model, X):
    """Every path, and its log probability jointly with X."""
    scores, frames = densities(model, X), np.arange(len(X))
    paths = np.array(list(itertools.product(range(model.n_components), repeat=len(X))))
    joint = log(model.startprob_)[paths[:, 0]] + scores[frames, paths].sum(axis=1)
    joint += log(model.transmat_)[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    if model.end_states is not None:
        joint[~np.isin(paths[:, -1], np.arange(model.n_components)[model.end_states])] = -np.inf
    return paths, joint


def posteriors_of(paths, joint, states):
    return np.einsum("p,pts->ts", np.exp(joint - logsumexp(joint)), np.eye(states)[paths])


def in_logarithms(start, transitions, scores):
    """The log-likelihood, the posteriors, the expected transitions and the best path's log probability."""
    moves, forward, backward = log(transitions), np.empty_like(scores), np.zeros_like(scores)
    best = forward[0] = log(start) + scores[0]
    for t in range(1, len(scores)):
        forward[t] = np.logaddexp.reduce(forward[t - 1][:, None] + moves, axis=0) + scores[t]
        best = (best[:, None] + moves).max(axis=0) + scores[t]
        backward[-t - 1] = np.logaddexp.reduce(moves + scores[-t] + backward[-t], axis=1)
    total = logsumexp(forward[-1])
    flows = np.exp(forward[:-1, :, None] + moves + (scores + backward)[1:, None] - total).sum(axis=0)
    return total, np.exp(forward + backward - total), flows, best.max()
