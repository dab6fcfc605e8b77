"""The von Mises family."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.domains import CONCENTRATION, REAL, Domain, Range
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.base import Family, Given, Sums
from earmark.hmm.families.solving import inverse

_FULL_TURN = 6.2832  # as it may be rounded in a file
_LEAST_LENGTH = CONCENTRATION.least / 10  # of a mean direction; and how close to 1 that may come


@dataclass(frozen=True, eq=False, repr=False)
class VonMises(Family):
    """Angles in radians, from -π to π or from 0 to 2π.

    Parameters
    ----------
    mean, concentration
        The mean direction, and how closely the angles gather about it. With 0, they are uniform.

    {rules}
    """

    mean: Given = None
    concentration: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"mean": REAL, "concentration": CONCENTRATION}

    @property
    def support(self) -> Range:
        return Range("an angle in radians, from -2π to 2π", -_FULL_TURN, _FULL_TURN, is_closed=True)

    def log_density(self, x: Floats, design: Floats) -> Floats:
        constants = np.log(math.tau * scipy.special.i0e(self.concentration)) + self.concentration
        return np.asarray((self.concentration * _directions(self.mean)).T @ _directions(x) - constants[:, None])

    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        return Sums((_directions(x) @ occupancy.T, occupancy.sum(axis=1)))

    def estimates(self, sums: Sums) -> dict[str, Floats]:
        """The mean turns by a step, and is not wrapped, so that EM's path has no jumps."""
        ((cosines, sines), frames), pooled = sums, self._ties["mean"].mean
        pulls = (cosines + 1j * sines) * np.exp(-1j * self.mean)
        turn = np.arctan2(pooled(self.concentration * pulls.imag), pooled(self.concentration * pulls.real))
        along = (pulls * np.exp(-1j * turn)).real
        length = self._ties["concentration"].ratio(along, frames, _mean_length(self.concentration))
        concentration = inverse(_mean_length, _rough_concentration, length.clip(_LEAST_LENGTH, 1 - _LEAST_LENGTH))
        return {"mean": self.mean + turn, "concentration": concentration}

    def _broad(self, x: Floats) -> Mapping[str, Any]:
        return {"mean": 0.0, "concentration": 1.0}

    def settled(self) -> Self:
        return self.moved_to({"mean": wrapped(self.mean), "concentration": self.concentration})

    def points(self, x: Floats, design: Floats) -> Floats:
        return _directions(x)

    def sort_keys(self) -> Floats:
        return np.column_stack([self.concentration, wrapped(self.mean)])

    def draw(self, states: Ints, design: Floats, rng: np.random.Generator) -> Array:
        return rng.vonmises(wrapped(self.mean)[states], self.concentration[states])

    def marginals(self, design: Floats) -> list[Marginal]:
        return [Circular(self.mean[:, None], self.concentration[:, None])]


@dataclass(frozen=True)
class Circular:
    """Von Mises distributions, on a circle that is cut opposite its `centre`."""

    directions: Floats
    concentrations: Floats
    centre: Floats | float = 0.0

    def cdf(self, x: Floats) -> Floats:
        turning = scipy.stats.vonmises(np.maximum(self.concentrations, CONCENTRATION.least), self.directions).cdf
        return np.asarray((turning(self.centre + wrapped(x - self.centre)) - turning(self.centre - np.pi)).clip(0, 1))

    def sf(self, x: Floats) -> Floats:
        return 1 - self.cdf(x)

    def mean(self) -> Array:
        """As a complex number, so that means can be averaged."""
        return np.asarray(_mean_length(self.concentrations) * np.exp(1j * self.directions))


def wrapped(angles: Floats) -> Floats:
    """Above -π, and up to π."""
    return np.asarray(angles - math.tau * np.ceil((angles - math.pi) / math.tau))


def _directions(angles: Floats) -> Floats:
    return np.array([np.cos(angles), np.sin(angles)])


def _mean_length(concentration: Floats) -> Floats:
    return np.asarray(scipy.special.i1e(concentration) / scipy.special.i0e(concentration))


def _rough_concentration(length: Floats) -> Floats:
    """The approximation of Banerjee and others (2005), which is within 7%."""
    return length * (2 - length**2) / (1 - length**2)
