"""Distributions for the columns of a table, and for how long a state lasts."""

from earmark.hmm.families.base import Family
from earmark.hmm.families.bernoulli import Bernoulli
from earmark.hmm.families.beta import Beta
from earmark.hmm.families.categorical import Categorical
from earmark.hmm.families.columns import Columns
from earmark.hmm.families.counts import NegativeBinomial, Poisson
from earmark.hmm.families.gamma import Gamma
from earmark.hmm.families.multivariate import MultivariateNormal
from earmark.hmm.families.normal import LogNormal, Normal
from earmark.hmm.families.student import StudentT
from earmark.hmm.families.switching_mean import SwitchingMean
from earmark.hmm.families.von_mises import VonMises
from earmark.hmm.families.zero_inflated import ZeroInflated

__all__ = [
    "Bernoulli",
    "Beta",
    "Categorical",
    "Columns",
    "Family",
    "Gamma",
    "LogNormal",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "Poisson",
    "StudentT",
    "SwitchingMean",
    "VonMises",
    "ZeroInflated",
]
