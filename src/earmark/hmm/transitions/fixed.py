"""Transition probabilities that are the same at every frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from earmark.arrays import Bools, Floats, normalised
from earmark.hmm.domains import SHARES
from earmark.hmm.engine import Chain, Counts, Moves
from earmark.hmm.parameter import Parameter
from earmark.hmm.probabilities import free_in_rows, log_dirichlet, reestimated, softened
from earmark.hmm.ties import HELD, Ties
from earmark.hmm.transitions.constraints import Constraints
from earmark.hmm.transitions.stationary import pull_of_starts, stationary_starts

_FROM_LABELS = 0.8  # the share of a first guess that follows the labels


@dataclass(eq=False)
class FixedTransitions:
    """A value, which never changes. Zeros stay zero, whatever the pseudo-counts.

    `learn` says whether training updates the start ("s") and the matrix ("t"). If it `is_stationary`, the start
    follows from the matrix.
    """

    start: Floats
    matrix: Floats
    may_end: Bools | None = None
    learn: str = "st"
    start_pseudo_counts: Floats | float = 0.0
    pseudo_counts: Floats | float = 0.0
    is_stationary: bool = False
    constraints: Constraints | None = None
    is_variational = False  # whether the likelihood means nothing without `log_prior`, with which it is a lower bound

    def __post_init__(self) -> None:
        if self.is_stationary:
            self.start = stationary_starts(self.matrix[None])[0]
        self.chain = Chain.unchecked(self.start, self.matrix, self.may_end)

    @property
    def moves(self) -> Moves | None:
        """What takes the place of the matrix, if that changes from frame to frame."""
        return None

    @property
    def may_overshoot(self) -> bool:
        """As `Emission.may_overshoot`."""
        return self.is_stationary

    def replaced(self, **changes: Any) -> Self:
        """As `dataclasses.replace`, in less time."""
        vars(twin := object.__new__(type(self))).update(vars(self), **changes)
        twin.__post_init__()
        return twin

    def _with(self, start: Floats, matrix: Floats, **others: Floats) -> Self:
        """With those of these that training may change."""
        learned = {"matrix": self._constrained(matrix), **others} if "t" in self.learn else {}
        return self.replaced(start=start if "s" in self.learn else self.start, **learned)

    def _constrained(self, matrix: Floats) -> Floats:
        return self.constraints.imposed(matrix) if self.constraints else matrix

    def _start_from(self, counts: Counts) -> Floats:
        return reestimated(self.start, counts.starts + self.start_pseudo_counts, keep_zeros=True)

    def updated(self, counts: Counts) -> Self:
        """The M-step."""
        moves = counts.transitions + self.pseudo_counts
        if self.constraints:
            moves = self.constraints.ties.mean(moves)
        if self.is_stationary:
            moves = self._pulled(moves, counts.starts + self.start_pseudo_counts)
        return self._with(self._start_from(counts), reestimated(self.matrix, moves, keep_zeros=True))

    def _pulled(self, moves: Floats, starts: Floats) -> Floats:
        """Weights for the new matrix: a step of Fisher's scoring, which with no starts would be the usual M-step."""
        (pull, curvature), shares = pull_of_starts(self.matrix[None], starts[None])[:, 0], self.matrix
        if self.constraints:  # then the free entries of a row share what the held ones leave
            pull, curvature, shares = map(self.constraints.ties.mean, (pull, curvature, shares))
            shares /= shares.sum(axis=1, keepdims=True) + 1e-300
        moves = (moves + pull) * (shares > 0)
        expected = shares * moves.sum(axis=1, keepdims=True)
        return np.asarray(shares * np.maximum((moves + curvature) / (expected + curvature + 1e-300), 1e-3))

    def guessed(self, pairs: Floats, rng: np.random.Generator) -> Self:
        """With the same zeros, from how often each label followed each.

        Some of it is random: a matrix whose rows are alike is a saddle point, which EM is slow to leave.
        """
        allowed = self.matrix > 0
        random = normalised(allowed * (rng.exponential(size=pairs.shape) + 0.1))
        matrix = _FROM_LABELS * normalised(allowed * pairs + random) + (1 - _FROM_LABELS) * random
        return self.replaced(matrix=self._constrained(matrix))

    def reopened(self, first: FixedTransitions) -> Self:
        """With the start of the `first` guess again, and a trace of every move that it had."""
        return self._with(first.start, softened(self.matrix, first.matrix > 0))

    def coordinates(self) -> Floats:
        """As `Emission.coordinates`."""
        return np.asarray(np.sqrt(np.concatenate([self.start, self.matrix.ravel()])))

    def at(self, coordinates: Floats) -> Self:
        """As `Emission.at`."""
        return self._with(*self._rows_at(coordinates))

    def _rows_at(self, coordinates: Floats) -> tuple[Floats, Floats]:
        rows = normalised(coordinates.reshape(-1, len(self.start)) ** 2)
        return rows[0], rows[1:]

    def log_prior(self) -> float:
        """The log density, up to a constant, of the prior that the pseudo-counts stand for."""
        return log_dirichlet(self.start, self.start_pseudo_counts) + log_dirichlet(self.matrix, self.pseudo_counts)

    def named_parameters(self) -> dict[str, Parameter]:
        """As `Emission.named_parameters`. Zeros are held."""
        is_free = (self.matrix > 0) & ("t" in self.learn)
        ties = Ties(np.where(is_free, self.constraints.ties.numbers, HELD)) if self.constraints else Ties.free(is_free)
        matrix = {"transmat_": Parameter(self.matrix, SHARES, ties, labels=("states",))}
        if self.is_stationary:
            return matrix
        return {"startprob_": Parameter(self.start, SHARES, Ties.free((self.start > 0) & ("s" in self.learn)))} | matrix

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return self.replaced(start=values.get("startprob_", self.start), matrix=values["transmat_"])

    def n_parameters(self) -> int:
        """How many free parameters training adjusts."""
        if self.constraints or self.moves:
            return sum(each.n_free for each in self.named_parameters().values())
        start = free_in_rows(self.start) if "s" in self.learn and not self.is_stationary else 0
        return start + ("t" in self.learn) * free_in_rows(self.matrix)  # the same, in a tenth of the time
