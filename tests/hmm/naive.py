"""Slow, plain references: densities from SciPy, path enumeration, and recursions wholly in logarithms."""

import itertools

import numpy as np
from scipy import stats
from scipy.special import logsumexp, softmax

from earmark import hmm

from . import naive_columns

FAMILIES = ["categorical", "poisson", "multinomial"]
FAMILIES += [f"{kind} {tie}" for kind in ("gaussian", "mixture") for tie in ("spherical", "diag", "full", "tied")]
# These are beyond hmmlearn. After a plus sign comes what is special about the chain.
EXTENDED = [f"columns {kind}" for kind in ("continuous", "discrete", "regressions", "autoregressions", "switching")]
EXTENDED += ["categorical + covariates", "columns switching + covariates", "poisson + free durations"]
EXTENDED += ["gaussian diag + Poisson durations", "poisson + negative binomial durations and covariates"]
ATTRIBUTES = "startprob_", "transmat_", "emissionprob_", "lambdas_", "weights_", "means_", "covars_", "transmat_slopes_"


def parameters(model):
    found = {name: np.array(getattr(model, name)) for name in ATTRIBUTES if hasattr(model, name)}
    return found | (
        model.summary().estimates
        if (isinstance(model, hmm.HMM) and not callable(model.emission)) or model.durations
        else {}
    )


def drivers(model, X, more=0):
    """The argument that gives covariates, if the model has them, to a sequence or a list of them."""
    if not hasattr(model, "transmat_slopes_"):
        return {}
    places = np.concatenate([np.arange(len(part) + more) for part in (X if isinstance(X, list) else [X])])
    return {"covariates": np.column_stack([np.cos(places), places % 3])}


def sample(model, frames, rng, **options):
    regressors = [] if not isinstance(model, hmm.HMM) else [each.regressors for each in model.emission.values()]
    options |= {"regressors": rng.normal(size=frames)} if any(regressors) else {}
    return model.sample(frames, rng, **drivers(model, range(frames)), **options)


def assert_same_parameters(left, right, tolerance=1e-8):
    others = parameters(right) if isinstance(right, hmm.BaseHMM) else None
    for name, value in parameters(left).items():
        np.testing.assert_allclose(
            value, others[name] if others else getattr(right, name), rtol=tolerance, atol=tolerance, err_msg=name
        )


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
    family, _, chain = family.partition(" + ")
    kind, _, tie = family.partition(" ")
    features = 3
    if kind == "columns":
        given, values = naive_columns.random_families(tie, states, rng, spread)
        model = hmm.HMM(states, given, **options)
        model.emission_ = values
    elif kind in ("categorical", "multinomial"):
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
    if "durations" in chain:
        add_durations(model, chain, rng)
    if "covariates" in chain:
        has_odds = (model.transmat_ > 0) & ~np.eye(states, dtype=bool)
        has_odds[np.arange(states), has_odds.argmax(axis=1)] &= np.diagonal(model.transmat_) > 0
        model.transmat_slopes_ = rng.uniform(-0.7, 0.7, (states, states, 2)) * has_odds[..., None]
        model.covariate_means_ = np.array([0.2, 1.0])
    return model


def add_durations(model, chain, rng):
    states = model.n_components
    moves = model.transmat_ * ~np.eye(states, dtype=bool)
    moves[np.diag_indices(states)] = ~moves.any(axis=1)
    model.transmat_, means = moves / moves.sum(axis=1, keepdims=True), rng.uniform(1, 4, states)
    if "free" in chain:
        model.durations, model.durations_ = hmm.Categorical(4), hmm.Categorical(4, rng.dirichlet([2] * 4, states))
    elif "Poisson" in chain:
        model.durations, model.durations_ = hmm.Poisson(), hmm.Poisson(means)
    else:
        model.durations, model.durations_ = (
            hmm.NegativeBinomial(),
            hmm.NegativeBinomial(means, rng.uniform(0.5, 2, states)),
        )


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


def matrices(model, frames):
    """Of the move into each frame."""
    logits = np.broadcast_to(log(model.transmat_), (frames, *model.transmat_.shape))
    for covariates in drivers(model, range(frames)).values():
        logits = logits + np.einsum("ijr,tr->tij", model.transmat_slopes_, covariates - model.covariate_means_)
    return softmax(logits, axis=2)


def stay_logs(model, frames):
    """For each state, the log probability of a stay of exactly, and of at least, 1 to `frames` frames."""
    family, extra = model.durations_, np.arange(frames)
    if isinstance(family, hmm.Categorical):
        exactly = np.pad(family.probabilities, [(0, 0), (0, frames)])
        logs = log(np.array([exactly, exactly[:, ::-1].cumsum(axis=1)[:, ::-1]]))[..., :frames]
    else:
        own = naive_columns.distribution(family, None, None, np.arange(model.n_components)[:, None])
        logs = np.array([own.logpmf(extra), own.logsf(extra - 1)])
    logs[:, np.diagonal(model.transmat_) == 1] = 0  # a state that is never left
    return logs


def chain_logs(model, paths):
    frames = np.arange(paths.shape[1])
    moves = log(matrices(model, len(frames)))[frames[1:], paths[:, :-1], paths[:, 1:]]
    if model.durations is None:
        return log(model.startprob_)[paths[:, 0]] + moves.sum(axis=1)
    logs, total = stay_logs(model, len(frames)), np.where(np.diff(paths) != 0, moves, 0).sum(axis=1)
    for number, path in enumerate(paths):
        stays = [(state, len([*run])) for state, run in itertools.groupby(path)]
        total[number] += sum(
            logs[int(n == len(stays)), state, length - 1] for n, (state, length) in enumerate(stays, 1)
        )
    return log(model.startprob_)[paths[:, 0]] + total


def enumerate_paths(model, X):
    """Every path, and its log probability jointly with X."""
    paths = np.array(list(itertools.product(range(model.n_components), repeat=len(X))))
    model.n_parameters()  # which turns the parameters of families into arrays
    if isinstance(model, hmm.HMM):
        logs = [naive_columns.log_densities(family, X * 1.0, key, paths) for key, family in model.emission_.items()]
        joint = np.nansum(logs, axis=(0, 2))
    else:
        joint = densities(model, X)[np.arange(len(X)), paths].sum(axis=1)
    joint += chain_logs(model, paths)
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
