"""How long each stay in a state lasts, which makes a model semi-Markov."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from earmark.arrays import Bools, Floats, Ints, logarithm
from earmark.hmm.engine import Durations
from earmark.hmm.families import Categorical, Family, NegativeBinomial, Poisson
from earmark.hmm.families.base import Sums
from earmark.hmm.parameter import Parameter
from earmark.hmm.ties import HELD, Ties

_PREFIX, _COLUMNS = "durations_.", ["durations"]
_USUAL, _NEGLIGIBLE = -80.0, -36.0  # log probabilities: of a stay that hardly happens, and below rounding
_SHORTEST_TABLE, _LONGEST_TABLE = 256, 1 << 17  # unless a sequence needs a longer one


@dataclass(frozen=True, eq=False)
class Stays(Durations):
    """A stay has one frame more than a draw from the laid-out `family`.

    A state that `is_final` is never left. Its stays have one frame and follow each other, so that a path has one
    way to be cut into stays.
    """

    family: Family
    is_final: Bools

    @staticmethod
    def broad(family: object, states: int) -> Family:
        """The user's `family`, ready to train."""
        if not isinstance(family, Poisson | NegativeBinomial | Categorical) or family.regressors:
            raise ValueError(
                f"durations must be Poisson(), NegativeBinomial() or Categorical(longest), not {family!r}."
            )
        if isinstance(family, Categorical) and (listed := family.listed) and listed != list(range(len(listed))):
            raise ValueError("For durations, give Categorical the most frames that a stay can have, and no list.")
        return family.laid_out(states, _COLUMNS).measured(np.arange(2.0), np.empty((0, 2)))

    @staticmethod
    def of(family: object, given: object, matrix: Floats) -> Stays:
        """With the values that are `given`."""
        return Stays(Stays.broad(family, len(matrix)).taking(given, _COLUMNS, "durations_"), np.diagonal(matrix) == 1)

    @property
    def longest(self) -> int | None:
        return self.family.probabilities.shape[1] if isinstance(self.family, Categorical) else None

    @cached_property
    def usual_reach(self) -> int:
        return self.longest or int((self._usual_logs[1] > _USUAL).sum(axis=1).max())

    @cached_property
    def _usual_logs(self) -> tuple[Floats, Floats]:
        return self._logs_until(_USUAL, 1)

    def _logs(self, length: int) -> tuple[Floats, Floats]:
        """As `log_tables`, but with every stay that one of up to `length` frames could grow into."""
        is_enough = self.longest or length <= self.usual_reach
        return self._usual_logs if is_enough else self._logs_until(0.0, length)

    def _logs_until(self, drop: float, length: int) -> tuple[Floats, Floats]:
        """Until the probabilities are negligible, even `drop` nats below the highest from `length` frames on."""
        size = self.longest or max(2 * length, _SHORTEST_TABLE)
        while True:
            exactly = self.family.log_density(np.arange(float(size)), np.empty((0, size)))
            exactly[self.is_final] = logarithm(np.eye(1, size))
            is_open = exactly[:, -1] > exactly[:, length - 1 :].max(axis=1) + drop + _NEGLIGIBLE
            if self.longest or not is_open.any() or size >= _LONGEST_TABLE:
                break
            size *= 2
        rest = np.maximum(1 - np.exp(exactly).sum(axis=1), 0) * (is_open & (not self.longest))
        return exactly, np.logaddexp.accumulate(np.column_stack([exactly, logarithm(rest)])[:, ::-1], axis=1)[:, :0:-1]

    def log_tables(self, length: int) -> Floats:
        return np.array([table[:, :length] for table in self._logs(length)])

    def gather(self, counts: Floats) -> Sums:
        """A stay that its sequence cuts short is shared among the lengths that it could have gone on to."""
        (whole, cut), (exactly, at_least) = counts, self._logs(length := counts.shape[2])
        odds = np.full(exactly.shape, -np.inf)
        np.subtract(logarithm(cut), at_least[:, :length], out=odds[:, :length], where=cut > 0)
        shares = np.exp(exactly + np.logaddexp.accumulate(odds, axis=1))
        shares[:, :length] += whole
        shares[self.is_final] = 0
        return self.family.statistics(np.arange(float(shares.shape[1])), np.empty((0, shares.shape[1])), shares)

    def updated(self, sums: Sums) -> Self:
        """The M-step."""
        return replace(self, family=self.family.updated(sums))

    def guessed(self, labels: Ints) -> Self:
        """From the runs of equal labels."""
        firsts = np.flatnonzero(np.diff(labels, prepend=-1))
        extra = np.minimum(np.diff(firsts, append=len(labels)), self.longest or len(labels)) - 1.0
        x = np.append(extra, min(extra.mean() // 1 + 1, (self.longest or np.inf) - 1))  # so that no mean is 0
        occupancy = np.hstack([np.eye(len(self.is_final))[labels[firsts]].T, np.ones((len(self.is_final), 1))])
        return replace(self, family=self.family.guessed(x, np.empty((0, len(x))), occupancy))

    def softened(self) -> Self:
        return replace(self, family=self.family.softened())

    def means(self) -> Floats:
        """How many frames a stay has on average."""
        return np.where(self.is_final, 1, 1 + self.family.marginals(np.empty((0, 1)))[0].mean()[:, 0])

    def coordinates(self) -> Floats:
        return self.family.coordinates()

    def at(self, coordinates: Floats) -> Self:
        return replace(self, family=self.family.at(coordinates))

    def named_parameters(self) -> dict[str, Parameter]:
        """Those of a final state are held."""
        return {
            _PREFIX + name: each._replace(ties=Ties(np.where(self.is_final, HELD, each.ties.numbers.T).T))
            for name, each in self.family.named_parameters().items()
        }

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        own = {name: values[_PREFIX + name] for name in self.family.named_parameters()}
        return replace(self, family=self.family.with_parameters(own), is_final=np.diagonal(values["transmat_"]) == 1)
