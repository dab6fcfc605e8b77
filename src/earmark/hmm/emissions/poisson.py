"""States that emit independent Poisson counts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.domains import RATE
from earmark.hmm.emissions.base import Emission
from earmark.hmm.emissions.counts import count_scores
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.kernels.tables import NEGLIGIBLE_COUNT
from earmark.hmm.parameter import Parameter
from earmark.hmm.probabilities import log_dirichlet
from earmark.hmm.ties import Ties

_TRACE = 1e-6


@dataclass(frozen=True, eq=False)
class PoissonCounts(Emission):
    """Independent counts with means `rates[state, feature]`. The prior is `prior_counts` seen in `prior_frames`."""

    rates: Floats
    prior_counts: Floats | float = 0.0
    prior_frames: Floats | float = 0.0

    @property
    def n_columns(self) -> int:
        return len(self.rates[0])

    def scores(self, frames: Floats) -> Floats:
        return count_scores(frames, self.rates, given_total=False)

    def statistics(self, frames: Floats, occupancy: Floats) -> Floats:
        if not np.isnan(sums := occupancy.T @ frames).any():
            return np.stack([sums, np.broadcast_to((np.ones(len(frames)) @ occupancy)[:, None], sums.shape)])
        seen = ~np.isnan(frames)
        return np.stack([occupancy.T @ np.where(seen, frames, 0), occupancy.T @ seen.astype(np.float64)])

    def updated(self, statistics: Floats) -> Self:
        total, frames = statistics[0] + self.prior_counts, statistics[1] + self.prior_frames
        rates = np.divide(total, frames, out=self.rates.copy(), where=frames > NEGLIGIBLE_COUNT)
        return replace(self, rates=rates)

    def guessed(self, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Self:
        """Each state also gets one random frame, so that no rate is zero or like another."""
        extra = (abs(frames).mean(axis=0) + 1 / len(frames)) * rng.uniform(0.5, 1.5, self.rates.shape)
        return replace(self, rates=(occupancy.T @ abs(frames) + extra) / (occupancy.sum(axis=0)[:, None] + 1))

    def points(self, frames: Floats) -> Floats:
        return np.sqrt(abs(frames) + 3 / 8)  # Anscombe's transform, which evens out the variance

    def softened(self) -> Self:
        return replace(self, rates=np.maximum(self.rates, _TRACE))

    def coordinates(self) -> Floats:
        return np.sqrt(self.rates.ravel())

    def at(self, coordinates: Floats) -> Self:
        return replace(self, rates=coordinates.reshape(self.rates.shape) ** 2)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        return rng.poisson(self.rates.take(states, axis=0))

    def n_parameters(self) -> int:
        return self.rates.size

    def log_prior(self) -> float:
        return log_dirichlet(self.rates, self.prior_counts) - float((self.prior_frames * self.rates).sum())

    def named_parameters(self) -> dict[str, Parameter]:
        return {"lambdas_": Parameter(self.rates, RATE, Ties.free(np.ones(self.rates.shape)), labels=("features",))}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return replace(self, rates=values["lambdas_"])

    def sort_keys(self) -> Floats:
        return self.rates

    def marginals(self, frames: Array) -> list[Marginal]:
        return [scipy.stats.poisson(column[:, None]) for column in self.rates.T]

    def numbers_per_frame(self, states: int) -> int:
        return 2 * (states + len(self.rates[0]))
