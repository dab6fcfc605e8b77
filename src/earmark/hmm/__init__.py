"""Fast, exact hidden Markov models with hmmlearn's interface."""

from typing import TYPE_CHECKING, Any

from earmark import lazy
from earmark.cluster import on_cluster
from earmark.parallel import set_threads

if TYPE_CHECKING:
    from earmark.hmm import engine, vhmm
    from earmark.hmm.analysis.forecasts import Forecast
    from earmark.hmm.analysis.summary import Summary
    from earmark.hmm.emissions import Emission
    from earmark.hmm.estimators.base import BaseHMM
    from earmark.hmm.estimators.categorical import CategoricalHMM
    from earmark.hmm.estimators.custom import HMM
    from earmark.hmm.estimators.errors import NotFittedError
    from earmark.hmm.estimators.gaussian import GaussianHMM
    from earmark.hmm.estimators.loading import load
    from earmark.hmm.estimators.mixture import GMMHMM
    from earmark.hmm.estimators.multinomial import MultinomialHMM
    from earmark.hmm.estimators.online import OnlineFilter
    from earmark.hmm.estimators.poisson import PoissonHMM
    from earmark.hmm.estimators.selection import Selection, held_out_folds, select_n_states, smallest_as_good
    from earmark.hmm.families import (
        Bernoulli,
        Beta,
        Categorical,
        Gamma,
        LogNormal,
        MultivariateNormal,
        NegativeBinomial,
        Normal,
        Poisson,
        StudentT,
        SwitchingMean,
        VonMises,
        ZeroInflated,
    )
    from earmark.hmm.training.stopping import ConvergenceMonitor, ConvergenceWarning

__all__ = [
    "GMMHMM",
    "HMM",
    "BaseHMM",
    "Bernoulli",
    "Beta",
    "Categorical",
    "CategoricalHMM",
    "ConvergenceMonitor",
    "ConvergenceWarning",
    "Emission",
    "Forecast",
    "Gamma",
    "GaussianHMM",
    "LogNormal",
    "MultinomialHMM",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "NotFittedError",
    "OnlineFilter",
    "Poisson",
    "PoissonHMM",
    "Selection",
    "StudentT",
    "Summary",
    "SwitchingMean",
    "VonMises",
    "ZeroInflated",
    "engine",
    "held_out_folds",
    "load",
    "on_cluster",
    "select_n_states",
    "set_threads",
    "smallest_as_good",
    "vhmm",
]

# Imported on first use, so that a recogniser, which needs only the engine, starts without the rest.
_HOMES = (
    "engine",
    "emissions",
    "families",
    "training.stopping",
    "analysis.forecasts",
    "analysis.summary",
    "estimators.errors",
    "estimators.online",
    "estimators.selection",
    "estimators.loading",
    "vhmm",
)


def __getattr__(name: str) -> Any:
    return lazy.find(__name__, name, _HOMES)


def __dir__() -> list[str]:
    return __all__
