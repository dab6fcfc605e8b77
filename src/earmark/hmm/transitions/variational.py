"""Start and transition probabilities that have Dirichlet posteriors, for variational Bayes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from earmark.arrays import Floats
from earmark.hmm.domains import AMOUNT
from earmark.hmm.engine import Chain, Counts
from earmark.hmm.parameter import Parameter
from earmark.hmm.probabilities import dirichlet_divergence, geometric_means
from earmark.hmm.transitions.fixed import FixedTransitions


@dataclass(eq=False, kw_only=True)
class DirichletTransitions(FixedTransitions):
    """The posteriors are `start * start_total` and `matrix * totals`, and the pseudo-counts are the priors."""

    start_total: float
    totals: Floats
    is_variational = True

    def __post_init__(self) -> None:
        self._posteriors = self.start * self.start_total, self.matrix * self.totals
        self.chain = Chain.unchecked(
            geometric_means(self._posteriors[0]), geometric_means(self._posteriors[1]), self.may_end
        )

    def updated(self, counts: Counts) -> Self:
        start = (self.start > 0) * (counts.starts + self.start_pseudo_counts)
        matrix = (self.matrix > 0) * (counts.transitions + self.pseudo_counts)
        start_total, totals = float(start.sum()), matrix.sum(axis=1, keepdims=True)
        own = self._with(start / start_total, matrix / totals, totals=totals)
        return own.replaced(start_total=start_total) if "s" in self.learn else own

    def log_prior(self) -> float:
        return -sum(
            map(dirichlet_divergence, self._posteriors, (self.start_pseudo_counts, self.pseudo_counts), strict=True)
        )

    def named_parameters(self) -> dict[str, Parameter]:
        return super().named_parameters() | {"transition totals": Parameter.held(self.totals, AMOUNT)}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return super().with_parameters(values).replaced(totals=values["transition totals"])
