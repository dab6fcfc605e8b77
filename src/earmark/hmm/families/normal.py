"""The normal and log-normal families."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.domains import ABOVE_ZERO, LEVEL, WIDTH, Domain, Range
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.autoregression import Autoregressed
from earmark.hmm.families.base import Given, Sums
from earmark.hmm.families.regression import Regressed

_LOG_ROOT_TAU = math.log(math.tau) / 2


class _Gaussian(Regressed):
    """The second of `_DOMAINS` is the standard deviation."""

    _WIDTH: ClassVar[str]

    @property
    def _sd(self) -> Floats:
        return np.asarray(getattr(self, self._WIDTH))

    def _log_density(self, x: Floats, means: Floats) -> Floats:
        logs = np.square(x - means)
        logs *= -0.5 / self._sd[:, None] ** 2
        logs -= np.log(self._sd)[:, None] + _LOG_ROOT_TAU
        return logs

    def _weights_and_sums(self, x: Floats, means: Floats, occupancy: Floats) -> tuple[Floats, tuple[Floats, ...]]:
        return occupancy * self._sd[:, None] ** -2.0, (
            np.vecdot(occupancy, np.square(x - means)),
            occupancy.sum(axis=1),
        )

    def _others(self, *sums: Floats) -> dict[str, Floats]:
        squares, frames = sums
        return {self._WIDTH: np.sqrt(self._ties[self._WIDTH].ratio(squares, frames, self._sd**2))}

    def _broad_others(self, x: Floats) -> Mapping[str, Any]:
        return {self._WIDTH: self._unit}

    def _draw(self, states: Ints, means: Floats, rng: np.random.Generator) -> Array:
        return rng.normal(means, self._sd[states])


@dataclass(frozen=True, eq=False, repr=False)
class Normal(_Gaussian, Autoregressed):
    """The normal distribution, with regression and autoregression if you ask for them.

    Parameters
    ----------
    mean, sd
        The mean and the standard deviation.
    lags
        On how many of its own earlier values the mean depends. They come first in `slopes`.
    {regression}

    {rules}
    """

    mean: Given = None
    sd: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"mean": LEVEL, "sd": WIDTH}
    _WIDTH = "sd"

    def marginals(self, design: Floats) -> list[Marginal]:
        return [scipy.stats.norm(self._means(design), self.sd[:, None])]


@dataclass(frozen=True, eq=False, repr=False)
class LogNormal(_Gaussian):
    """Positive values whose logarithm is normal.

    Parameters
    ----------
    meanlog, sdlog
        The mean and the standard deviation of the natural logarithm.
    {regression}

    {rules}
    """

    meanlog: Given = None
    sdlog: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"meanlog": LEVEL, "sdlog": WIDTH}
    _WIDTH = "sdlog"

    @property
    def support(self) -> Range:
        return ABOVE_ZERO

    def measured(self, x: Floats, design: Floats) -> Self:
        return super().measured(np.log(x), design)

    def log_density(self, x: Floats, design: Floats) -> Floats:
        return super().log_density(logs := np.log(x), design) - logs

    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        return super().statistics(np.log(x), design, occupancy)

    def points(self, x: Floats, design: Floats) -> Floats:
        return super().points(np.log(x), design)

    def draw(self, states: Ints, design: Floats, rng: np.random.Generator) -> Array:
        return np.exp(super().draw(states, design, rng))

    def marginals(self, design: Floats) -> list[Marginal]:
        return [scipy.stats.lognorm(self.sdlog[:, None], scale=np.exp(self._means(design)))]
