"""The Poisson and negative binomial families."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints, logarithm
from earmark.hmm.domains import COUNTS, RATE, SIZE, Domain, Range
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.base import Given
from earmark.hmm.families.regression import LOG, Regressed
from earmark.hmm.families.solving import scored_by_reciprocal

_FIRST_SIZE = 1.0


class _Counts(Regressed):
    _LINK = LOG

    @property
    def support(self) -> Range:
        return COUNTS

    def points(self, x: Floats, design: Floats) -> Floats:
        return super().points(np.sqrt(x + 3 / 8), design)  # Anscombe's transform, which evens out the variance


@dataclass(frozen=True, eq=False, repr=False)
class Poisson(_Counts):
    """Counts whose variance is their mean. A regression is on the logarithm of the mean.

    Parameters
    ----------
    mean
        The mean count.
    {regression}

    {rules}
    """

    mean: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"mean": RATE}

    def _log_density(self, x: Floats, means: Floats) -> Floats:
        return _log_power(means, x) - means - _at_counts(lambda count: scipy.special.gammaln(count + 1), x)

    def _weights_and_sums(self, x: Floats, means: Floats, occupancy: Floats) -> tuple[Floats, tuple[Floats, ...]]:
        return occupancy / np.maximum(means, 1e-100), ()

    def _draw(self, states: Ints, means: Floats, rng: np.random.Generator) -> Array:
        return rng.poisson(means)

    def marginals(self, design: Floats) -> list[Marginal]:
        return [scipy.stats.poisson(self._means(design))]


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomial(_Counts):
    """Counts that vary more than Poisson counts do. A regression is on the logarithm of the mean.

    Parameters
    ----------
    mean, size
        The variance is `mean + mean**2 / size`. An estimate of a million for `size` says that the state is Poisson.
    {regression}

    {rules}
    """

    mean: Given = None
    size: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"mean": RATE, "size": SIZE}

    def _log_density(self, x: Floats, means: Floats) -> Floats:
        size = self.size[:, None]
        ways = _at_counts(lambda count: -scipy.special.betaln(size, count + 1) - np.log(count + size), x)
        return np.asarray(ways + _log_power(means / (size + means), x) - size * np.log1p(means / size))

    def _weights_and_sums(self, x: Floats, means: Floats, occupancy: Floats) -> tuple[Floats, tuple[Floats, ...]]:
        size, digamma = self.size[:, None], scipy.special.digamma
        rises = _at_counts(lambda count: digamma(count + size) - digamma(size), x)
        gradient = np.vecdot(occupancy, rises - np.log1p(means / size) + (means - x) / (size + means))
        information = (occupancy * (means / (size * (size + means))) ** 2).sum(axis=1) / 2  # were the counts normal
        return occupancy / np.maximum(means + means**2 / size, 1e-100), (gradient, information)

    def _others(self, *sums: Floats) -> dict[str, Floats]:
        return {"size": scored_by_reciprocal(self.size, sums[0], sums[1], self._ties["size"])}

    def _broad_others(self, x: Floats) -> Mapping[str, Any]:
        return {"size": _FIRST_SIZE}

    def _draw(self, states: Ints, means: Floats, rng: np.random.Generator) -> Array:
        return np.asarray(rng.negative_binomial(self.size[states], self.size[states] / (self.size[states] + means)))

    def marginals(self, design: Floats) -> list[Marginal]:
        size = self.size[:, None]
        return [scipy.stats.nbinom(size, size / (size + self._means(design)))]


def _log_power(bases: Floats, counts: Floats) -> Floats:
    """With 0 to the power of 0 as 1."""
    return np.asarray(counts * (np.log(bases) if bases.all() else np.where(counts > 0, logarithm(bases), 0)))


def _at_counts(function: Callable[[Floats], Floats], counts: Floats) -> Floats:
    """A slow `function` of many small counts is looked up."""
    if (highest := counts.max(initial=0)) >= len(counts):
        return function(counts)
    return np.asarray(function(np.arange(highest + 1)).take(counts.astype(np.int64), axis=-1))
