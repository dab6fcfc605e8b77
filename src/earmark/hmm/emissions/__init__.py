"""Emission families. Each scores frames, gathers statistics, updates itself, guesses and samples."""

from earmark.hmm.emissions.base import Emission
from earmark.hmm.emissions.categorical import Symbols
from earmark.hmm.emissions.gaussian import GaussianMixture
from earmark.hmm.emissions.multinomial import Multinomial
from earmark.hmm.emissions.poisson import PoissonCounts

__all__ = ["Emission", "GaussianMixture", "Multinomial", "PoissonCounts", "Symbols"]
