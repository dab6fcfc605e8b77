"""A model's parameters by name, in one form: for reports, standard errors, reordering, and EM's jumps."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, normalised
from earmark.hmm.domains import LINES, Domain
from earmark.hmm.ties import HELD, Ties

# For each axis after the first: its entries' names, or the word for those that only the estimator knows.
type Labels = tuple[Sequence[Hashable] | Literal["states", "features", "symbols", "covariates"], ...]


class Parameter(NamedTuple):
    """The first axis of `values` is the state. `unit` is a value's usual size, in the data's units."""

    values: Floats
    domain: Domain
    ties: Ties
    unit: Floats | float = 1.0
    labels: Labels = ()

    @staticmethod
    def held(values: Floats, domain: Domain) -> Parameter:
        return Parameter(values, domain, Ties.free(np.zeros(values.shape)))

    @property
    def n_free(self) -> int:
        """A row that sums to one has one less than it has entries."""
        if not self.domain.sums_to_one:
            return self.ties.count
        rows = self.ties.numbers.reshape(-1, self.values.shape[-1])
        return self.ties.count - len(set(rows.max(axis=1).tolist()) - {HELD})

    def limited(self, values: Floats) -> Floats:
        """New values, within the domain's limits, and as they were where they are held."""
        values = np.minimum(np.maximum(values, self.domain.least * self.unit), self.domain.most * self.unit)
        return values if self.ties.is_free else np.where(self.ties.numbers == HELD, self.values, values)

    def coordinates(self) -> Floats:
        """As `Emission.coordinates`."""
        return LINES[self.domain.line][0](self.values / self.unit).ravel()

    def at(self, coordinates: Floats) -> Floats:
        """The inverse of `coordinates`. The values are yet to be `limited`."""
        values = LINES[self.domain.line][1](coordinates.reshape(self.values.shape)) * self.unit
        return normalised(values) if self.domain.sums_to_one else values

    def is_spike(self) -> Bools:
        """Which states are as narrow as it can make them."""
        limit = self.domain.least if self.domain.power > 0 else self.domain.most
        return np.asarray((self.values / (limit * self.unit)) ** np.sign(self.domain.power) < 2)
