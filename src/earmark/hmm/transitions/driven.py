"""Transition probabilities that follow covariates, by a multinomial logit for each row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from earmark.arrays import Bools, Floats, Ints, logarithm, normalised, spans
from earmark.hmm.domains import REAL
from earmark.hmm.engine import Counts, Moves
from earmark.hmm.families.base import Sums
from earmark.hmm.parameter import Parameter
from earmark.hmm.ties import Ties
from earmark.hmm.transitions.fixed import FixedTransitions
from earmark.hmm.transitions.stationary import pull_of_starts, stationary_starts

_NUMBERS = 1 << 16  # that are worked on at once, and so stay in cache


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

    may_overshoot = True

    @staticmethod
    def like(fixed: FixedTransitions, slopes: Floats, centres: Floats, scales: Floats) -> "DrivenTransitions":
        is_free = _has_odds(fixed.matrix)[..., None].repeat(1 + len(centres), axis=2).reshape(len(slopes), -1)
        settings = {name: value for name, value in vars(fixed).items() if name != "chain"}
        return DrivenTransitions(**settings, slopes=slopes, centres=centres, scales=scales, ties=Ties.free(is_free))

    @property
    def moves(self) -> Moves:
        return self

    def log_matrices(self, covariates: Floats) -> Floats:
        logits = self.slopes @ (covariates - self.centres).T + logarithm(self.matrix)[..., None]
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return np.asarray(logits)

    def starts(self, covariates: Floats) -> Floats:
        if not self.is_stationary:
            return self.start[None]
        return stationary_starts(np.exp(self.log_matrices(covariates)).transpose(2, 0, 1))

    def gather(self, covariates: Floats, logs: Floats, counts: Floats, firsts: Ints, starts: Floats) -> Sums:
        """The gradient and the information for each row's coefficients."""
        terms = np.ones((1 + len(self.centres), len(covariates)))
        np.subtract(covariates.T, self.centres[:, None], out=terms[1:])
        pieces = spans(len(covariates), max(_NUMBERS // self.ties.numbers.size, 64))
        sums = [_scored(terms[:, span], np.exp(logs[..., span]), counts[..., span]) for span in pieces]
        if self.is_stationary:
            pull, curvature = pull_of_starts(np.exp(logs[..., firsts]).transpose(2, 0, 1), starts)
            sums.append(_summed(terms[:, firsts], pull.transpose(1, 2, 0), curvature.transpose(1, 2, 0)))
        return sum(sums[1:], sums[0])

    def updated(self, counts: Counts) -> Self:
        """A step of Newton's method."""
        sums, at_centres = counts.transitions, np.eye(1 + len(self.centres), 1)
        if np.any(self.pseudo_counts):
            sums += _scored(at_centres, self.matrix[..., None], (self.pseudo_counts * (self.matrix > 0))[..., None])
        units = np.tile(np.append(1, 1 / self.scales), len(self.matrix))
        step = self.ties.newton_step(sums[0], sums[1], units).reshape(*self.matrix.shape, -1)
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


def _scored(terms: Floats, probabilities: Floats, counts: Floats) -> Sums:
    """Of `terms` that are (1 + covariates, frames), and the rest (states, states, frames)."""
    expected = probabilities * counts.sum(axis=1, keepdims=True)
    gradient, information = _summed(terms, counts - expected, expected)
    by_term = [(each[:, :, None] * terms).reshape(len(each), -1, terms.shape[1]) for each in (expected, probabilities)]
    return Sums((gradient, information - by_term[0] @ by_term[1].mT))


def _summed(terms: Floats, gradients: Floats, curvatures: Floats) -> Sums:
    """From each frame's logits, taken one at a time, to the coefficients."""
    states, blocks = len(gradients), (curvatures[:, :, None] * terms) @ terms.T
    information = blocks[:, :, :, None] * np.eye(states)[:, None, :, None]
    return Sums(((gradients @ terms.T).reshape(states, -1), information.reshape(states, states * len(terms), -1)))
