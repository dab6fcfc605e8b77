"""Transition probabilities that are the same at every frame."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from earmark.arrays import Bools, Floats, normalised
from earmark.hmm.engine import Chain, Counts
from earmark.hmm.probabilities import free_in_rows, log_dirichlet, reestimated, softened

_FROM_LABELS = 0.8  # the share of a first guess that follows the labels


@dataclass(eq=False)
class FixedTransitions:
    """A value, which never changes. Zeros stay zero, whatever the pseudo-counts.

    `learn` says whether training updates the start ("s") and the matrix ("t").
    """

    start: Floats
    matrix: Floats
    may_end: Bools | None = None
    learn: str = "st"
    start_pseudo_counts: Floats | float = 0.0
    pseudo_counts: Floats | float = 0.0

    def __post_init__(self) -> None:
        self.chain = Chain.unchecked(self.start, self.matrix, self.may_end)

    def _with(self, start: Floats, matrix: Floats) -> "FixedTransitions":
        start, matrix = start if "s" in self.learn else self.start, matrix if "t" in self.learn else self.matrix
        return FixedTransitions(start, matrix, self.may_end, self.learn, self.start_pseudo_counts, self.pseudo_counts)

    def updated(self, counts: Counts) -> "FixedTransitions":
        """The M-step."""
        return self._with(
            reestimated(self.start, counts.starts + self.start_pseudo_counts, keep_zeros=True),
            reestimated(self.matrix, counts.transitions + self.pseudo_counts, keep_zeros=True),
        )

    def guessed(self, pairs: Floats, rng: np.random.Generator) -> Self:
        """With the same zeros, from how often each label followed each.

        Some of it is random: a matrix whose rows are alike is a saddle point, which EM is slow to leave.
        """
        allowed = self.matrix > 0
        random = normalised(allowed * (rng.exponential(size=pairs.shape) + 0.1))
        return replace(self, matrix=_FROM_LABELS * normalised(allowed * pairs + random) + (1 - _FROM_LABELS) * random)

    def reopened(self, first: "FixedTransitions") -> "FixedTransitions":
        """With the start of the `first` guess again, and a trace of every move that it had."""
        return self._with(first.start, softened(self.matrix, first.matrix > 0))

    def coordinates(self) -> Floats:
        """As `Emission.coordinates`."""
        return np.sqrt(np.vstack([self.start, self.matrix]).ravel())

    def at(self, coordinates: Floats) -> "FixedTransitions":
        """As `Emission.at`."""
        rows = normalised(coordinates.reshape(-1, len(self.start)) ** 2)
        return self._with(rows[0], rows[1:])

    def log_prior(self) -> float:
        """The log density, up to a constant, of the prior that the pseudo-counts stand for."""
        return log_dirichlet(self.start, self.start_pseudo_counts) + log_dirichlet(self.matrix, self.pseudo_counts)

    def n_parameters(self) -> int:
        """How many free parameters training adjusts."""
        return ("s" in self.learn) * free_in_rows(self.start) + ("t" in self.learn) * free_in_rows(self.matrix)
