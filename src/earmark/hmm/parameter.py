"""A model's parameters by name, in one form: for reports, standard errors, reordering, and EM's jumps."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from earmark.arrays import Floats, normalised
from earmark.hmm.domains import LINES, Domain
from earmark.hmm.ties import HELD, Ties

# For each axis after the first: its entries' names, or the word for those that only the estimator knows.
Labels: TypeAlias = tuple[Sequence[Hashable] | Literal["states", "features", "symbols", "covariates"], ...]


class Parameter(NamedTuple):
    """The first axis of `values` is the state. `unit` is a value's usual size, in the data's units."""

    values: Floats
    domain: Domain
    ties: Ties
    unit: Floats | float = 1.0
    labels: Labels = ()

    @staticmethod
    def held(values: Floats, domain: Domain) -> "Parameter":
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

    def collapsed(self) -> Floats:
        """How many spikes each state has."""
        limit = np.nan if self.domain.collapse is None else self.domain.collapse * self.unit
        return np.asarray((abs(self.values / limit - 1) < 0.5).reshape(len(self.values), -1).sum(axis=1))


def coordinates_of(parameters: Mapping[str, Parameter]) -> Floats:
    """As `Emission.coordinates`."""
    return np.concatenate([LINES[each.domain.line][0](each.values / each.unit).ravel() for each in parameters.values()])


def values_at(parameters: Mapping[str, Parameter], coordinates: Floats) -> dict[str, Floats]:
    """The inverse of `coordinates_of`. The values are yet to be `limited`."""
    found, first = {}, 0
    for name, each in parameters.items():
        own, first = coordinates[first : first + each.values.size], first + each.values.size
        values = LINES[each.domain.line][1](own.reshape(each.values.shape)) * each.unit
        found[name] = normalised(values) if each.domain.sums_to_one else values
    return found
