"""Models that statsmodels or depmixS4 can fit too, on real and simulated series."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from statsmodels.tsa.api import MarkovAutoregression, MarkovRegression

from earmark.hmm import HMM, Bernoulli, Categorical, Normal, Poisson, SwitchingMean


class Problem(NamedTuple):
    """`peer` is the arguments of R's `depmix`, or a function from the data to a statsmodels model."""

    name: str
    data: pd.DataFrame
    blank: Callable[..., HMM]
    peer: str | Callable
    covariates: list[str] | None = None
    lengths: list[int] | None = None


def stationary(states, family):
    """As statsmodels starts its chains."""
    return partial(HMM, states, {"y": family}, start="stationary")


def real_problems(folder):
    rate, growth, quakes = (
        pd.DataFrame({"y": np.loadtxt(folder / f"{name}.txt")}) for name in ("fedfunds", "rgnp", "earthquakes")
    )
    returns = pd.DataFrame({"y": 100 * pd.read_csv(folder / "sp500_ecdat.csv").iloc[:, 1]})
    elk = pd.read_csv(folder / "elk.csv").dropna(subset="step")
    yield Problem(
        "Federal funds rate: means", rate, stationary(2, Normal(sd="tied")), lambda data: MarkovRegression(data.y, 2)
    )
    yield Problem(
        "Federal funds rate: autoregression",
        rate,
        stationary(2, Normal(sd="tied", lags=1)),
        lambda data: MarkovRegression(data.y.values[1:], 2, exog=data.y.values[:-1]),
    )
    yield Problem(
        "GNP: Hamilton's model",
        growth,
        stationary(2, SwitchingMean(sd="tied", slopes="tied", lags=4)),
        lambda data: MarkovAutoregression(data.y, 2, order=4, switching_ar=False),
    )
    yield Problem(
        "S&P 500: 3 variances",
        returns,
        stationary(3, Normal()),
        lambda data: MarkovRegression(data.y, 3, switching_variance=True),
    )
    yield Problem("S&P 500: 2 variances", returns, partial(HMM, 2, Normal()), "y ~ 1, nstates = 2")
    yield Problem("Earthquakes: 3 rates", quakes, partial(HMM, 3, Poisson()), "y ~ 1, nstates = 3, family = poisson()")
    yield Problem(
        "Elk: log steps, with a covariate",
        elk.assign(y=np.log(elk.step), before=elk.water.shift(-1).ffill())[["y", "water", "before"]],
        partial(HMM, 2, {"y": Normal()}),
        "y ~ 1, nstates = 2, transition = ~ before",  # there, row t drives the move out of frame t
        ["water"],
        elk.groupby("elk", sort=False).size().tolist(),
    )


def simulated(rng, frames, states, families, covariates=0):
    """With sticky states, and regressors `u` and `v` if the families want them."""
    truth = HMM(states, families)
    truth.startprob_ = np.full(states, 1 / states)
    truth.transmat_ = 0.85 * np.eye(states) + 0.15 * rng.dirichlet(np.full(states, 3), states)
    drivers = pd.DataFrame(rng.normal(size=(frames, covariates)), columns=["z", "w"][:covariates])
    if covariates:
        truth.transmat_slopes_ = rng.normal(0, 0.7, (states, states, covariates)) * (1 - np.eye(states))[..., None]
    regressors = pd.DataFrame(rng.normal(size=(frames, 2)), columns=["u", "v"])
    is_regression = any(family.regressors for family in families.values())
    data = truth.sample(
        frames, rng, covariates=drivers if covariates else None, regressors=regressors if is_regression else None
    )[0]
    return pd.concat([data, drivers, drivers.shift(-1).ffill().add_prefix("next_")], axis=1)


def simulated_problems(seed):
    rng = np.random.default_rng(seed)

    def spread(states, step):
        return step * np.arange(states) + rng.normal(0, step / 6, states)

    for frames in 1000, 10_000:
        slopes = rng.normal(size=(3, 2))
        regression = {"y": Normal(sd=rng.uniform(0.6, 1.4, 3), on=["u", "v"], intercept=spread(3, 2), slopes=slopes)}
        yield Problem(
            "Regression, 3 states",
            simulated(rng, frames, 3, regression),
            stationary(3, Normal(on=["u", "v"])),
            lambda data: MarkovRegression(data.y, 3, exog=data[["u", "v"]], switching_variance=True),
        )
        yield Problem(
            "Normal, with a covariate",
            simulated(rng, frames, 2, {"y": Normal(spread(2, 2), rng.uniform(0.6, 1.4, 2))}, 1),
            stationary(2, Normal()),
            lambda data: MarkovRegression(data.y, 2, exog_tvtp=data[["z"]].assign(one=1), switching_variance=True),
            ["z"],
        )
        mixed = {
            "y": Normal(spread(3, 1.5), rng.uniform(0.6, 1.4, 3)),
            "count": Poisson(rng.uniform(1, 8, 3)),
            "kind": Categorical(list("abcd"), rng.dirichlet(np.full(4, 2), 3)),
        }
        yield Problem(
            "Normal, Poisson and categorical, with 2 covariates",
            simulated(rng, frames, 3, mixed, 2),
            partial(HMM, 3, {"y": Normal(), "count": Poisson(), "kind": Categorical()}),
            "list(y ~ 1, count ~ 1, kind ~ 1), nstates = 3, transition = ~ next_z + next_w, "
            'family = list(gaussian(), poisson(), multinomial("identity"))',
            ["z", "w"],
        )
        linked = {
            "count": Poisson(on=["u", "v"], intercept=0.5 + spread(2, 1), slopes=rng.normal(0, 0.4, (2, 2))),
            "yes": Bernoulli(on="u", intercept=spread(2, 1), slopes=rng.normal(size=(2, 1))),
        }
        yield Problem(
            "Poisson and logistic regressions",
            simulated(rng, frames, 2, linked),
            partial(HMM, 2, {"count": Poisson(on=["u", "v"]), "yes": Bernoulli(on="u")}),
            "list(count ~ u + v, yes ~ u), nstates = 2, family = list(poisson(), binomial())",
        )
