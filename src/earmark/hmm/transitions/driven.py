"""Transition probabilities that follow covariates, by a multinomial logit for each row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from earmark.arrays import Bools, Floats, Ints, for_kernels, logarithm, normalised
from earmark.hmm.domains import REAL
from earmark.hmm.engine import Counts, Moves
from earmark.hmm.kernels import logits
from earmark.hmm.parameter import Parameter
from earmark.hmm.ties import Ties
from earmark.hmm.transitions.fixed import FixedTransitions
from earmark.hmm.transitions.stationary import pull_of_starts, stationary_starts
from earmark.simd.lanes import WIDTH


@dataclass(eq=False, kw_only=True)
class DrivenTransitions(FixedTransitions, Moves):
    """`matrix` holds where the covariates are at their `centres`, and `scales` are their usual deviations.

    `slopes[i, j]` is how each covariate changes the log odds of moving from state `i` to `j`, against staying or, if a
    state cannot stay, against its first move. `ties` holds the coefficients of those, and of moves that never happen.
    """

    slopes: Floats
    centres: Floats
    scales: Floats
    ties: Ties
    units: Floats  # of a row's coefficients, as `Ties.newton_step` takes them

    may_overshoot = True

    @staticmethod
    def like(fixed: FixedTransitions, slopes: Floats, centres: Floats, scales: Floats) -> DrivenTransitions:
        is_free = _has_odds(fixed.matrix)[..., None].repeat(1 + len(centres), axis=2).reshape(len(slopes), -1)
        settings = {name: value for name, value in vars(fixed).items() if name != "chain"}
        settings["units"] = np.tile(np.append(1, 1 / scales), len(slopes))
        return DrivenTransitions(**settings, slopes=slopes, centres=centres, scales=scales, ties=Ties.free(is_free))

    @property
    def moves(self) -> Moves:
        return self

    def _terms(self, covariates: Floats) -> Floats:
        terms = np.ones((1 + len(self.centres), len(covariates)))
        np.subtract(covariates.T, self.centres[:, None], out=terms[1:])
        return terms

    def log_matrices(self, covariates: Floats) -> Floats:
        coefficients = np.concatenate([logarithm(self.matrix)[..., None], self.slopes], axis=2)
        logs = np.empty((*self.matrix.shape, len(covariates)))
        logits.log_probabilities(for_kernels(coefficients), self._terms(covariates), logs)
        return logs

    def starts(self, logs: Floats, firsts: Ints) -> Floats:
        return stationary_starts(_matrices(logs, firsts)) if self.is_stationary else self.start[None]

    def gather(self, covariates: Floats, logs: Floats, counts: Floats, firsts: Ints, starts: Floats) -> Floats:
        """For each row's coefficients, the information and, in one more column, the gradient."""
        sums = _derivatives(terms := self._terms(covariates), logs, counts)
        if self.is_stationary:
            (pull, curvature), terms = pull_of_starts(_matrices(logs, firsts), starts), terms[:, firsts]
            sums[..., -1] += np.einsum("sij,rs->ijr", pull, terms).reshape(len(sums), -1)
            blocks = sums[..., :-1].reshape(*self.matrix.shape, len(terms), -1, len(terms))
            np.einsum("ijrjq->ijrq", blocks)[...] += np.einsum("sij,rs,qs->ijrq", curvature, terms, terms)
        return sums

    def updated(self, counts: Counts) -> Self:
        """A step of Newton's method. Pseudo-counts are moves at the centres."""
        sums = counts.transitions
        if not isinstance(self.pseudo_counts, float) or self.pseudo_counts:
            moves = np.where(self.matrix > 0, self.pseudo_counts, 0.0)[..., None]
            sums = sums + _derivatives(self._terms(centres := self.centres[None]), self.log_matrices(centres), moves)
        step = self.ties.newton_step(sums[..., -1], sums[..., :-1], self.units).reshape(*self.matrix.shape, -1)
        matrix = normalised(self.matrix * np.exp(step[..., 0]))
        return self._with(self._start_from(counts), matrix, slopes=self.slopes + step[..., 1:])

    def reopened(self, first: FixedTransitions) -> Self:
        """A move that is rare at the centres may be common elsewhere, so the matrix stays."""
        return self._with(first.start, self.matrix)

    def coordinates(self) -> Floats:
        logs = np.log(self.matrix, out=np.zeros(self.matrix.shape), where=self.matrix > 0)
        return np.concatenate([np.sqrt(self.start), logs.ravel(), (self.slopes * self.scales).ravel()])

    def at(self, coordinates: Floats) -> Self:
        start, logs, slopes = np.split(coordinates, np.cumsum([self.start.size, self.matrix.size]))
        matrix = normalised(np.exp(logs.reshape(self.matrix.shape).clip(-300, 300)) * (self.matrix > 0))
        return self._with(normalised(start**2), matrix, slopes=slopes.reshape(self.slopes.shape) / self.scales)

    def named_parameters(self) -> dict[str, Parameter]:
        is_free = np.broadcast_to(_has_odds(self.matrix)[..., None] & ("t" in self.learn), self.slopes.shape)
        slopes = Parameter(self.slopes, REAL, Ties.free(is_free), 1 / self.scales, ("states", "covariates"))
        return super().named_parameters() | {"transmat_slopes_": slopes}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        slopes, references = values["transmat_slopes_"], _references(values["transmat_"])
        relative = (slopes - slopes[np.arange(len(slopes)), references, None]) * (values["transmat_"] > 0)[..., None]
        return super().with_parameters(values).replaced(slopes=relative)


def _references(matrix: Floats) -> Ints:
    return np.asarray(((matrix > 0) * (1 + np.eye(len(matrix)))).argmax(axis=1))


def _has_odds(matrix: Floats) -> Bools:
    return np.asarray((matrix > 0) & (np.arange(len(matrix)) != _references(matrix)[:, None]))


def _matrices(logs: Floats, frames: Ints) -> Floats:
    return np.exp(logs.take(frames, axis=2)).transpose(2, 0, 1)


def _derivatives(terms: Floats, logs: Floats, counts: Floats) -> Floats:
    size = len(logs) * len(terms)
    sums = np.zeros((len(logs), size, size + 1, WIDTH))
    logits.add_derivatives(terms, logs, counts, np.empty(size * WIDTH), sums)
    return np.asarray(sums @ np.ones(WIDTH))
