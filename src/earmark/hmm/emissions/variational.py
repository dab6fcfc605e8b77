"""Emissions whose parameters have a posterior, for variational Bayes.

Each is its plain family at the posterior's mean, with how sure the posterior is. It scores a frame by the expected
logarithm of its density, and its `log_prior` is minus its divergence from the prior, so that EM climbs the lower bound.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy

from earmark.arrays import Array, Floats
from earmark.hmm.domains import AMOUNT
from earmark.hmm.emissions.base import Emission
from earmark.hmm.emissions.categorical import Symbols
from earmark.hmm.emissions.gaussian import GaussianMixture
from earmark.hmm.parameter import Parameter
from earmark.hmm.probabilities import dirichlet_divergence, geometric_means


@dataclass(frozen=True, eq=False, kw_only=True)
class DirichletSymbols(Symbols):
    """The posterior is `probabilities * totals`, where `totals` is (states, 1)."""

    totals: Floats
    prior: Floats

    @property
    def _weights(self) -> Floats:
        return geometric_means(self.probabilities * self.totals)

    def updated(self, statistics: Floats) -> Self:
        totals = (posterior := self.prior + statistics).sum(axis=1, keepdims=True)
        return replace(self, probabilities=posterior / totals, totals=totals)

    def log_prior(self) -> float:
        return -dirichlet_divergence(self.probabilities * self.totals, self.prior)

    def named_parameters(self) -> dict[str, Parameter]:
        return super().named_parameters() | {"emission totals": Parameter.held(self.totals, AMOUNT)}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return replace(super().with_parameters(values), totals=values["emission totals"])


class NormalWishart(NamedTuple):
    """A mean that counts as `beta` frames, and a scatter, `scale`, that counts as `dof`. Shapes are a mixture's."""

    means: Floats
    beta: Floats
    dof: Floats
    scale: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class WishartGaussian(GaussianMixture):
    """One Gaussian a state. `beta` and `dof` are (states,), and the posterior's scale is `covariances * dof`.

    With a diagonal or spherical covariance, it is the scale that is kept so.
    """

    beta: Floats
    dof: Floats
    prior: NormalWishart

    @cached_property
    def _log_size_offsets(self) -> Floats:
        """The expected log determinant of each precision, less that of the expected precision."""
        halves = (self.dof[:, None] - np.arange(self.n_columns)) / 2
        return np.asarray((scipy.special.digamma(halves) - np.log(self.dof / 2)[:, None]).sum(axis=1))

    def scores(self, frames: Floats) -> Floats:
        return super().scores(frames) + (self._log_size_offsets - self.n_columns / self.beta) / 2

    def log_scores(self, frames: Array, states: int) -> Floats:
        return Emission.log_scores(self, frames, states)  # a mixture's own would pass over `scores`

    def updated(self, statistics: Floats) -> Self:
        (count, first, second), prior, new = self._unpacked(statistics), self.prior, self
        pull, to_prior = prior.beta[:, None, None], prior.means - self.means
        first, second = first + pull * to_prior, second + self._outer(pull * to_prior, to_prior)
        if "m" in self.learn:
            step = first / (pull + count)
            new, second = (
                replace(new, means=self.means + step, beta=(pull + count).ravel()),
                second - self._outer(first, step),
            )
        if "c" not in self.learn:
            return new
        shares = len(count) if self.rule.tie == "states" else 1  # one prior serves a tied covariance
        frames = count.ravel() + prior.dof / shares
        covariances = self.rule.estimate(self.covariances, second + prior.scale / shares, frames[:, None])
        return replace(new, covariances=covariances, dof=frames if shares == 1 else np.full(shares, frames.sum()))

    def log_prior(self) -> float:
        prior, features = self.prior, self.n_columns
        own, first = (
            each[:, 0] if self.is_full else each[:, 0, None] * np.eye(features)
            for each in (self.covariances, prior.scale)
        )
        precisions, offsets, ratios = np.linalg.inv(own), (self.means - prior.means)[:, 0], prior.beta / self.beta
        of_means = features * (ratios - np.log(ratios) - 1) + prior.beta * np.einsum(
            "si,sij,sj->s", offsets, precisions, offsets
        )
        halves, log_sizes = np.arange(features) / 2, np.linalg.slogdet(own)[1] + features * np.log(self.dof)
        of_precisions = (
            (self.dof - prior.dof) * (self._log_size_offsets + features * np.log(self.dof / 2))
            + prior.dof * (log_sizes - np.linalg.slogdet(first)[1])
            + (precisions * first).sum(axis=(1, 2))
            - features * self.dof
            + 2
            * np.subtract(*(scipy.special.gammaln(dof[:, None] / 2 - halves) for dof in (prior.dof, self.dof))).sum(
                axis=1
            )
        )
        return -float(of_means.sum() + (of_precisions[0] if self.rule.tie == "states" else of_precisions.sum())) / 2

    def collapse_bonus(self, statistics: Floats) -> float:
        return 0.0  # the prior prevents a collapse

    def named_parameters(self) -> dict[str, Parameter]:
        return super().named_parameters() | {
            name: Parameter.held(getattr(self, name), AMOUNT) for name in ("beta", "dof")
        }

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return replace(super().with_parameters(values), beta=values["beta"], dof=values["dof"])
