"""Emission families. Each scores frames, gathers statistics, updates itself and samples."""

from earmark.hmm.emissions.base import Emission
from earmark.hmm.emissions.categorical import Categorical
from earmark.hmm.emissions.counts import Multinomial, Poisson
from earmark.hmm.emissions.gaussian import GaussianMixture

__all__ = ["Categorical", "Emission", "GaussianMixture", "Multinomial", "Poisson"]
