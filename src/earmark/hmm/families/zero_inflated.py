"""Extra zeros, for any family of counts, amounts or proportions."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from earmark.arrays import Array, Bools, Floats, Ints, logarithm
from earmark.hmm.domains import PROBABILITY, Domain, Range
from earmark.hmm.emissions.marginals import Marginal, Mixture
from earmark.hmm.families.base import Family, Given, Sums
from earmark.hmm.parameter import Parameter


@dataclass(frozen=True, eq=False, repr=False)
class ZeroInflated(Family):
    """A value that is exactly zero some of the time, and otherwise comes from another family.

    Parameters
    ----------
    family
        `Poisson`, `NegativeBinomial`, `Gamma`, `LogNormal` or `Beta`. Its parameters can be read as this one's.
    zero
        The probability of an extra zero.

    {rules}
    """

    family: Family
    zero: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"zero": PROBABILITY}

    def __post_init__(self) -> None:
        inner = self.family.support if isinstance(self.family, Family) else None
        if not inner or inner.low or (inner.is_closed and not (inner.is_whole and inner.high > 1)):
            raise ValueError(f"ZeroInflated takes a family of counts, amounts or proportions, not {self.family!r}.")

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name.startswith("_") else getattr(vars(self)["family"], name)

    @property
    def support(self) -> Range:
        inner = self.family.support
        if inner.is_closed:
            return inner
        return Range(inner.description.replace("above 0", "at least 0"), 0, np.nextafter(inner.high, 0), is_closed=True)

    @property
    def regressors(self) -> list[Hashable]:
        return self.family.regressors

    def _inner(self, x: Floats) -> Bools | slice:
        """The frames that the family could have emitted."""
        return slice(None) if self.family.support.is_closed else x > 0

    def _parts(self, x: Floats, design: Floats) -> tuple[Floats, Floats]:
        """The log density of each frame as the family's, and that of a zero as an extra one."""
        logs, own = np.full((len(self.zero), len(x)), -np.inf), self._inner(x)
        logs[:, own] = self.family.log_density(x[own], design[:, own]) + logarithm(1 - self.zero)[:, None]
        return logs, logarithm(self.zero)[:, None]

    def log_density(self, x: Floats, design: Floats) -> Floats:
        (logs, extra), zeros = self._parts(x, design), x == 0
        logs[:, zeros] = np.logaddexp(logs[:, zeros], extra)
        return logs

    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        zeros, own = x == 0, self._inner(x)
        logs, extra = self._parts(x[zeros], design[:, zeros])
        extras, rest = occupancy[:, zeros] * scipy.special.expit(np.maximum(extra, -1e300) - logs), occupancy.copy()
        rest[:, zeros] -= extras
        inner = self.family.statistics(x[own], design[:, own], rest[:, own])
        return Sums((extras.sum(axis=1), occupancy.sum(axis=1), inner))

    def estimates(self, sums: Sums) -> dict[str, Floats]:
        return {"zero": self._ties["zero"].ratio(sums[0], sums[1], self.zero), **self.family.estimates(sums[2])}

    def laid_out(self, states: int, columns: Sequence[Hashable]) -> Self:
        return super().laid_out(states, columns)._with(family=self.family.laid_out(states, columns))

    def measured(self, x: Floats, design: Floats) -> Self:
        if not len(inner := x[own := self._inner(x)]):
            raise ValueError(f"all its values are 0, so there is nothing for {type(self.family).__name__} to fit")
        return super().measured(x, design)._with(family=self.family.measured(inner, design[:, own]))

    def _broad(self, x: Floats) -> Mapping[str, Any]:
        return {"zero": (np.sum(x == 0) + 1) / (2 * len(x) + 2)}

    def named_parameters(self) -> dict[str, Parameter]:
        return self.family.named_parameters() | super().named_parameters()

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        inner = self.family.with_parameters({name: value for name, value in values.items() if name != "zero"})
        return self._with(family=inner, zero=values.get("zero", self.zero))

    def points(self, x: Floats, design: Floats) -> Floats:
        """A zero lies with the least of the other values."""
        if self.family.support.is_closed or not x.any():
            return self.family.points(x, design) if x.any() else x[None]
        return self.family.points(np.maximum(x, x[x > 0].min()), design)

    def sort_keys(self) -> Floats:
        return np.column_stack([self.family.sort_keys(), -self.zero])

    def draw(self, states: Ints, design: Floats, rng: np.random.Generator) -> Array:
        return np.asarray(self.family.draw(states, design, rng) * (rng.random(len(states)) >= self.zero[states]))

    def marginals(self, design: Floats) -> list[Marginal]:
        zero = self.zero[:, None]
        return [Mixture([zero, 1 - zero], [scipy.stats.bernoulli(0), *self.family.marginals(design)])]
