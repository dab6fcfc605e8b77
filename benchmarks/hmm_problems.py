"""Fitting problems with several optima: simulated ones drawn from a seed, and real series."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark import hmm


@dataclass
class Problem:
    """`truth` is the model that made the data, if one did."""

    name: str
    estimator: str
    options: dict
    X: np.ndarray
    lengths: list | None = None
    truth: hmm.BaseHMM | None = None

    def blank(self, library=hmm, **options):
        return getattr(library, self.estimator)(**self.options, **options)


def _gaussian(model, rng, kind):
    states, features = model.n_components, int(rng.choice([1, 1, 2, 3, 6]))
    model.means_ = rng.normal(0, rng.uniform(0.8, 3) * (kind != "volatility"), (states, features))
    sizes = 2.0 ** np.arange(states) if kind == "volatility" else np.exp(rng.normal(0, 0.4, states))
    roots = rng.normal(size=(states, features, features))
    covariances = (roots @ roots.mT / features + np.eye(features) / 3) * sizes[:, None, None] ** 2
    model.covars_ = covariances if model.covariance_type == "full" else np.diagonal(covariances, axis1=1, axis2=2)


def simulated(kind, frames, rng):
    states = int(rng.integers(2, {"volatility": 4, "mixture": 4, "categorical": 6}.get(kind, 8)))
    estimator = {"categorical": "CategoricalHMM", "poisson": "PoissonHMM", "mixture": "GMMHMM"}.get(kind, "GaussianHMM")
    options = {"n_components": states} | {"full": {"covariance_type": "full"}, "mixture": {"n_mix": 2}}.get(kind, {})
    model = getattr(hmm, estimator)(**options)
    stay = rng.uniform(0.9, 0.99) if kind == "volatility" else rng.choice([0, 0.6, 0.9, 0.97])
    model.startprob_ = np.full(states, 1 / states)
    model.transmat_ = stay * np.eye(states) + (1 - stay) * rng.dirichlet(np.full(states, 0.5), states) * 0.9
    model.transmat_ += (1 - stay) * 0.1 / states
    if kind == "categorical":
        model.emissionprob_ = rng.dirichlet(np.full(rng.integers(states, 4 * states), 0.4), states)
    elif kind == "poisson":
        model.lambdas_ = np.exp(rng.normal(1.5, 1, (states, rng.integers(1, 4))))
    elif kind == "mixture":
        model.weights_, model.means_ = rng.dirichlet([5, 5], states), rng.normal(0, 3, (states, 2, 2))
        model.covars_ = rng.uniform(0.3, 1.5, (states, 2, 2))
    else:
        _gaussian(model, rng, kind)
    count = int(rng.choice([1, 1, 10]))
    X = model.sample(frames // count, rng, n_sequences=count)[0]
    return Problem(
        f"{kind}, {states} states, {frames:,} frames", estimator, options, X, [len(X) // count] * count, model
    )


def simulated_problems(seed):
    kinds, rng = ("categorical", "poisson", "diag", "full", "volatility", "mixture"), np.random.default_rng(seed)
    return [simulated(kind, frames, rng) for kind in kinds for frames in (1000, 4000, 10_000, 30_000)]


def real_problems(folder):
    """From the files that docs/benchmarks.md lists."""

    def columns(name, *chosen):
        return np.genfromtxt(
            Path(folder, name), delimiter=",", skip_header=name.endswith("csv"), usecols=chosen, ndmin=2
        )

    returns, geyser, steps = columns("sp500_ecdat.csv", 1), columns("geyser.csv", 1, 2), columns("elk.csv", 1)
    series = [
        ("S&P 500", "GaussianHMM", returns),
        ("Earthquakes", "PoissonHMM", columns("earthquakes.txt", 0).astype(int)),
        ("Geyser, long or short", "CategoricalHMM", (geyser[:, 1:] >= 3).astype(int)),
        ("Geyser, waiting", "GaussianHMM", geyser[:, :1]),
        ("Federal funds", "GaussianHMM", columns("fedfunds.txt", 0)),
        ("GNP", "GaussianHMM", columns("rgnp.txt", 0)),
        ("Elk", "GaussianHMM", np.log(steps[steps[:, 0] > 0])),
    ]
    return [Problem(f"{name}, {n} states", kind, {"n_components": n}, X) for name, kind, X in series for n in (2, 3)]
