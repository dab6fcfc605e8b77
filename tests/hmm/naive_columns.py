"""Random models with a family for each column, and their densities from SciPy. Columns are numbered."""

import numpy as np
from scipy import special, stats

from earmark import hmm


def random_families(kind, states, rng, spread):
    """What `emission` says, and values for `emission_`."""

    def between(low, high, *shape):
        return rng.uniform(low, high, (states, *shape))

    levels, amounts = rng.normal(0, spread, states), between(0.5, 2 * spread)
    roots = rng.normal(size=(states, 2, 2))
    covariance = roots @ roots.mT / 2 + np.eye(2) / 2
    linked = {"on": [3], "intercept": between(-1, 1), "slopes": between(-0.5, 0.5, 1)}
    pairs = {
        "continuous": {
            0: (hmm.StudentT(), hmm.StudentT(levels, between(0.5, 2), between(2.5, 5))),
            1: (hmm.Gamma(), hmm.Gamma(amounts, between(0.7, 5))),
            2: (hmm.VonMises(), hmm.VonMises(between(-2, 2), between(0.5, 5))),
            3: (hmm.Beta(), hmm.Beta(between(0.7, 5), between(0.7, 5))),
            4: (
                hmm.ZeroInflated(hmm.LogNormal()),
                hmm.ZeroInflated(hmm.LogNormal(between(-1, 1), between(0.3, 1)), between(0.1, 0.4)),
            ),
        },
        "discrete": {
            0: (hmm.Categorical(3), hmm.Categorical(3, rng.dirichlet([2, 2, 2], states))),
            1: (hmm.Bernoulli(), hmm.Bernoulli(between(0.1, 0.9))),
            2: (hmm.NegativeBinomial(), hmm.NegativeBinomial(1 + amounts, between(0.5, 2))),
            3: (hmm.ZeroInflated(hmm.Poisson()), hmm.ZeroInflated(hmm.Poisson(2 + amounts), between(0.1, 0.4))),
        },
        "regressions": {
            0: (hmm.Poisson(on=3), hmm.Poisson(**linked)),
            1: (hmm.Bernoulli(on=3), hmm.Bernoulli(**linked)),
            2: (hmm.Gamma(on=3, shape="tied"), hmm.Gamma(shape=2, **linked)),
        },
        "autoregressions": {
            0: (
                hmm.Normal(lags=2, on=3),
                hmm.Normal(sd=between(0.5, 2), lags=2, on=3, intercept=levels, slopes=between(-0.4, 0.4, 3)),
            ),
            (1, 2): (
                hmm.MultivariateNormal(lags=1),
                hmm.MultivariateNormal(
                    covariance=covariance, lags=1, intercept=between(-1, 1, 2), slopes=between(-0.4, 0.4, 2, 2)
                ),
            ),
        },
        "switching": {
            0: (hmm.SwitchingMean(), hmm.SwitchingMean(levels, between(0.5, 2), between(-0.6, 0.6, 1))),
            1: (hmm.Poisson(), hmm.Poisson(amounts)),
        },
    }[kind]
    return ({key: pair[side] for key, pair in pairs.items()} for side in (0, 1))


def lagged(X, columns, lags):
    padded = np.vstack([np.full((lags, X.shape[1]), np.nan), X])
    return [padded[lags - lag : len(padded) - lag, column] for lag in range(1, lags + 1) for column in columns]


def distribution(family, X, key, paths):
    """SciPy's, for a family of one column, with parameters of (paths, frames)."""

    def mean(name, link=lambda line: line):
        if family.slopes is None:
            return getattr(family, name)[paths]
        design = np.column_stack([*lagged(X, [key], family.n_lags), *X.T[family.regressors]])
        return link(family.intercept[paths] + (family.slopes[paths] * design).sum(axis=-1))

    match family:
        case hmm.SwitchingMean():
            means = family.mean[paths]
            for lag, values in enumerate(lagged(X, [key], family.lags), 1):
                means = means + family.slopes[paths, lag - 1] * (values - family.mean[np.roll(paths, lag, axis=1)])
            return stats.norm(means, family.sd[paths])
        case hmm.Normal():
            return stats.norm(mean("mean"), family.sd[paths])
        case hmm.StudentT():
            return stats.t(family.df[paths], mean("mean"), family.scale[paths])
        case hmm.LogNormal():
            return stats.lognorm(family.sdlog[paths], scale=np.exp(mean("meanlog")))
        case hmm.Gamma():
            return stats.gamma(family.shape[paths], scale=mean("mean", np.exp) / family.shape[paths])
        case hmm.VonMises():
            return stats.vonmises(family.concentration[paths], family.mean[paths])
        case hmm.Beta():
            return stats.beta(family.a[paths], family.b[paths])
        case hmm.Bernoulli():
            return stats.bernoulli(mean("probability", special.expit))
        case hmm.Poisson():
            return stats.poisson(mean("mean", np.exp))
        case hmm.NegativeBinomial():
            return stats.nbinom(size := family.size[paths], size / (size + mean("mean", np.exp)))


def log_densities(family, X, key, paths):
    """As (paths, frames), with NaN where a value is not scored."""
    if isinstance(family, hmm.MultivariateNormal):
        return np.array([[*joint_densities(family, X, list(key), state)] for state in range(len(family.covariance))])[
            paths, np.arange(len(X))
        ]
    x = X[:, key]
    if isinstance(family, hmm.Categorical):
        return np.where(np.isnan(x), np.nan, np.log(family.probabilities[paths, np.nan_to_num(x).astype(int)]))
    if isinstance(family, hmm.ZeroInflated):
        zero, own = family.zero[paths], np.exp(log_densities(family.family, X, key, paths))
        is_count = isinstance(family.family, hmm.Poisson | hmm.NegativeBinomial)
        with np.errstate(divide="ignore"):
            return np.log(np.where(x == 0, zero + (1 - zero) * own * is_count, (1 - zero) * own))
    own = distribution(family, X, key, paths)
    return own.logpmf(x) if hasattr(own.dist, "logpmf") else own.logpdf(x)


def joint_densities(family, X, columns, state):
    design = np.column_stack([*lagged(X, columns, family.lags), *X.T[family.regressors]])
    for residual in X[:, columns] - family.intercept[state] - design @ family.slopes[state].T:
        seen = ~np.isnan(residual)
        covariance = family.covariance[state][np.ix_(seen, seen)]
        yield stats.multivariate_normal.logpdf(residual[seen], cov=covariance) if seen.any() else np.nan
