"""Fast, exact hidden Markov models with hmmlearn's interface."""

from earmark.cluster import on_cluster
from earmark.hmm.emissions import Emission
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.categorical import CategoricalHMM
from earmark.hmm.estimators.counts import MultinomialHMM, PoissonHMM
from earmark.hmm.estimators.custom import HMM
from earmark.hmm.estimators.gaussian import GMMHMM, GaussianHMM
from earmark.hmm.estimators.parameters import NotFittedError
from earmark.hmm.estimators.storage import load
from earmark.hmm.online import OnlineFilter
from earmark.hmm.selection import Selection, select_n_states
from earmark.hmm.training import ConvergenceMonitor
from earmark.parallel import set_threads

__all__ = [
    "GMMHMM",
    "HMM",
    "BaseHMM",
    "CategoricalHMM",
    "ConvergenceMonitor",
    "Emission",
    "GaussianHMM",
    "MultinomialHMM",
    "NotFittedError",
    "OnlineFilter",
    "PoissonHMM",
    "Selection",
    "load",
    "on_cluster",
    "select_n_states",
    "set_threads",
]
