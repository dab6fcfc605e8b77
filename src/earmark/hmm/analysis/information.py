"""The covariance of estimates, from the curvature of the log-likelihood. It needs only values of that."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats

_DROP = 1e-3  # nats that a step should lose: far above rounding, and far below where a parabola stops fitting
_MOST_TRIES = 12
_DOUBTFUL, _FLAT = 1e-2, 1e-3  # eigenvalues of the information, where each direction by itself has 1


class Curvature(NamedTuple):
    """The `covariance` of the parameters, with NaN for those that the data do not fix; and what a step would `gain`."""

    covariance: Floats
    gain: float


class _Peak:
    """Second differences of a `function` about a `point` whose entries lie between `low` and `high`."""

    def __init__(self, function: Callable[[Floats], float], point: Floats, low: Floats, high: Floats) -> None:
        self._function, self._point, self._top = function, point, function(point)
        self._below, self._above, self.drop = point - low, high - point, max(_DROP, 1e-9 * abs(self._top))

    def _differences(self, step: Floats) -> tuple[float, float]:
        ahead, behind = self._function(self._point + step), self._function(self._point - step)
        return (ahead - behind) / 2, 2 * self._top - ahead - behind

    def _room(self, step: Floats) -> float:
        """How many of these steps fit."""
        with np.errstate(over="ignore"):
            return float((np.where(step > 0, self._above, self._below)[step != 0] / abs(step[step != 0])).min())

    def sized(self, step: Floats) -> tuple[Floats, float, float] | None:
        """A step of a good length, and the differences along it. None if it is flat there, or peaks at a limit."""
        factor = 1.0
        for _ in range(_MOST_TRIES):
            # Two steps are taken together, and must not reach the limit.
            step = step * min(factor, most := min(self._room(step), self._room(-step)) / 3)
            if not step.any():
                return None
            slope, bend = self._differences(step)
            factor = float(np.sqrt(self.drop / np.clip(abs(bend), self.drop * 1e-6, self.drop * 1e6)))
            if 0.5 < factor < 2 or (factor > 1 and np.isclose(most, 1)):
                is_inside = bend > self.drop * 1e-3 and abs(slope) < bend * self._room(np.copysign(1, slope) * step)
                return (step, slope, bend) if is_inside else None
        return None

    def information(self, sized: list[tuple[Floats, float, float]]) -> tuple[Floats, Floats, Floats]:
        """In units that make each direction's own information 1: the directions, the gradient and the matrix."""
        steps, slopes, bends = map(np.array, zip(*sized, strict=True))
        matrix = np.diag(bends)
        for one, other in combinations(range(len(steps)), 2):
            both = self._differences(steps[one] + steps[other])[1]
            matrix[one, other] = matrix[other, one] = (both - bends[one] - bends[other]) / 2
        scales = bends**-0.5
        return steps * scales[:, None], slopes * scales, np.nan_to_num(matrix * np.outer(scales, scales), posinf=0)


def curvature(
    function: Callable[[Floats], float], point: Floats, directions: Floats, low: Floats, high: Floats
) -> Curvature:
    """Of a log-likelihood that peaks at `point`, whose free `directions` are rows. Those at a limit are held there."""
    peak, unknown = _Peak(function, point, low, high), Curvature(np.full((len(point),) * 2, np.nan), 0.0)
    firsts = directions * np.maximum(abs(directions * point).max(axis=1, keepdims=True, initial=0) * 1e-3, 1e-8)
    if not (sized := [found for step in firsts if (found := peak.sized(step))]):
        return unknown
    steps, gradient, information = peak.information(sized)
    is_known = steps.any(axis=0)
    for is_last in False, True:
        sizes, axes = np.linalg.eigh(information)
        if is_last or sizes[0] > _DOUBTFUL:
            break
        # Estimates that go closely together hide their joint curvature in rounding. Along their axes it shows.
        along = [peak.sized(axis @ steps * peak.drop**0.5) for axis in axes.T]
        is_known &= _is_clear_of(axes[:, [found is None for found in along]], steps)
        if not any(along):
            return unknown
        steps, gradient, information = peak.information([found for found in along if found])
    is_known &= _is_clear_of(axes[:, sizes < _FLAT], steps)
    roots = axes[:, sizes >= _FLAT] / np.sqrt(sizes[sizes >= _FLAT])
    covariance = np.where(np.outer(is_known, is_known), (spread := roots.T @ steps).T @ spread, np.nan)
    return Curvature(covariance, float(np.sum((gradient @ roots) ** 2)) / 2)


def _is_clear_of(flat: Floats, steps: Floats) -> Bools:
    """Which parameters hardly move along the `flat` axes."""
    return np.asarray(np.linalg.norm(flat.T @ steps, axis=0) <= 0.03 * np.linalg.norm(steps, axis=0))
