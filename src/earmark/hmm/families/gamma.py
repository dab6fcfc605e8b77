"""The gamma family."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.domains import ABOVE_ZERO, AMOUNT, SHAPE, Domain, Range
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.base import Given
from earmark.hmm.families.regression import LOG, Regressed
from earmark.hmm.families.solving import inverse


@dataclass(frozen=True, eq=False, repr=False)
class Gamma(Regressed):
    """Positive amounts, such as distances and waiting times. A regression is on the logarithm of the mean.

    Parameters
    ----------
    mean, shape
        The standard deviation is `mean / sqrt(shape)`. A shape of 1 gives the exponential distribution.
    {regression}

    {rules}
    """

    mean: Given = None
    shape: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"mean": AMOUNT, "shape": SHAPE}
    _LINK = LOG

    @property
    def support(self) -> Range:
        return ABOVE_ZERO

    def _log_density(self, x: Floats, means: Floats) -> Floats:
        shape, logs = self.shape[:, None], np.log(x)
        constant = shape * (np.log(shape) - 1) - scipy.special.gammaln(shape)
        return np.asarray(constant - logs - shape * _deviances(x, logs, means))

    def _weights_and_sums(self, x: Floats, means: Floats, occupancy: Floats) -> tuple[Floats, tuple[Floats, ...]]:
        sums = np.vecdot(occupancy, _deviances(x, np.log(x), means)), occupancy.sum(axis=1)
        return occupancy * (self.shape[:, None] / means**2), sums

    def _others(self, *sums: Floats) -> dict[str, Floats]:
        deviance = self._ties["shape"].ratio(sums[0], sums[1], _expected_deviance(self.shape))
        return {"shape": inverse(_expected_deviance, _rough_shape, np.maximum(deviance, 0.1 / SHAPE.most))}

    def _broad_others(self, x: Floats) -> Mapping[str, Any]:
        return {"shape": 1.0}

    def points(self, x: Floats, design: Floats) -> Floats:
        return super().points(np.cbrt(x), design)  # Wilson and Hilferty's transform, which is nearly normal

    def _draw(self, states: Ints, means: Floats, rng: np.random.Generator) -> Array:
        return np.asarray(np.maximum(rng.gamma(self.shape[states], means / self.shape[states]), AMOUNT.least))

    def marginals(self, design: Floats) -> list[Marginal]:
        return [scipy.stats.gamma(self.shape[:, None], scale=self._means(design) / self.shape[:, None])]


def _deviances(x: Floats, logs: Floats, means: Floats) -> Floats:
    return np.asarray(x / means - logs + (np.log(means) - 1))


def _expected_deviance(shape: Floats) -> Floats:
    return np.asarray(np.log(shape) - scipy.special.digamma(shape))


def _rough_shape(deviance: Floats) -> Floats:
    """Minka's approximation, which is within 1.5%."""
    return np.asarray((3 - deviance + np.sqrt((deviance - 3) ** 2 + 24 * deviance)) / (12 * deviance))
