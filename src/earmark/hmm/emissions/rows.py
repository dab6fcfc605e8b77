"""What the categorical and multinomial families share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from earmark.arrays import Floats, normalised
from earmark.hmm.domains import SHARES
from earmark.hmm.emissions.base import Emission
from earmark.hmm.parameter import Parameter
from earmark.hmm.probabilities import free_in_rows, log_dirichlet, reestimated, softened
from earmark.hmm.ties import Ties


@dataclass(frozen=True, eq=False)
class ProbabilityRows(Emission):
    """A family whose parameters are one row of probabilities for each state, estimated from counts."""

    probabilities: Floats
    pseudo_counts: Floats | float = 0.0

    def updated(self, statistics: Floats) -> Self:
        return replace(self, probabilities=reestimated(self.probabilities, statistics + self.pseudo_counts))

    def n_parameters(self) -> int:
        return free_in_rows(self.probabilities)

    def log_prior(self) -> float:
        return log_dirichlet(self.probabilities, self.pseudo_counts)

    def softened(self) -> Self:
        return replace(self, probabilities=softened(self.probabilities))

    def coordinates(self) -> Floats:
        return np.sqrt(self.probabilities.ravel())

    def at(self, coordinates: Floats) -> Self:
        return replace(self, probabilities=normalised(coordinates.reshape(self.probabilities.shape) ** 2))

    def named_parameters(self) -> dict[str, Parameter]:
        rows = self.probabilities
        return {"emissionprob_": Parameter(rows, SHARES, Ties.free(rows > 0), labels=("symbols",))}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return replace(self, probabilities=values["emissionprob_"])

    def sort_keys(self) -> Floats:
        return self.probabilities @ np.arange(self.probabilities.shape[1])[:, None]

    def _near(self, counts: Floats, random_share: float, rng: np.random.Generator) -> Self:
        """Rows that follow `counts`, mixed with random ones about the symbols' overall frequencies."""
        random = normalised((counts.sum(axis=0) + 1) * (0.05 + rng.exponential(size=counts.shape)))
        return replace(self, probabilities=(1 - random_share) * normalised(counts + random) + random_share * random)
