"""The Bernoulli family."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints, logarithm
from earmark.hmm.domains import PROBABILITY, Domain, Range
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.base import Given
from earmark.hmm.families.regression import LOGIT, Regressed


@dataclass(frozen=True, eq=False, repr=False)
class Bernoulli(Regressed):
    """Yes or no, as 1 and 0 or True and False. A regression is logistic.

    Parameters
    ----------
    probability
        That of a 1.
    {regression}

    {rules}
    """

    probability: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"probability": PROBABILITY}
    _LINK = LOGIT

    @property
    def support(self) -> Range:
        return Range("0 or 1", 0, 1, is_closed=True, is_whole=True)

    def _log_density(self, x: Floats, means: Floats) -> Floats:
        return logarithm(np.where(x > 0, means, 1 - means))

    def _weights_and_sums(self, x: Floats, means: Floats, occupancy: Floats) -> tuple[Floats, tuple[Floats, ...]]:
        return occupancy / np.maximum(means * (1 - means), 1e-100), ()

    def _draw(self, states: Ints, means: Floats, rng: np.random.Generator) -> Array:
        return rng.binomial(1, means)

    def marginals(self, design: Floats) -> list[Marginal]:
        return [scipy.stats.bernoulli(self._means(design))]
