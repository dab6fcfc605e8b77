"""Distributions of one column, for residuals and forecasts. Most are SciPy's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from earmark.arrays import Array, Floats


class Marginal(Protocol):
    """A distribution for each state and frame: results are (states, frames), where `x` is (frames,) and has no NaN."""

    def cdf(self, x: Floats) -> Floats: ...

    def sf(self, x: Floats) -> Floats: ...

    def mean(self) -> Array: ...


@dataclass(frozen=True)
class Mixture:
    weights: Sequence[Floats]
    parts: Sequence[Marginal]

    def _mixed(self, method: str, *arguments: Floats) -> Any:
        return sum(w * getattr(part, method)(*arguments) for w, part in zip(self.weights, self.parts, strict=True))

    def cdf(self, x: Floats) -> Floats:
        return np.asarray(self._mixed("cdf", x))

    def sf(self, x: Floats) -> Floats:
        return np.asarray(self._mixed("sf", x))

    def mean(self) -> Array:
        return np.asarray(self._mixed("mean"))


@dataclass(frozen=True)
class Table:
    """Of the numbers from 0, with `probabilities` of (states, numbers)."""

    probabilities: Floats

    def _places(self, x: Floats) -> Array:
        return np.searchsorted(np.arange(self.probabilities.shape[1]), x, "right")

    def cdf(self, x: Floats) -> Floats:
        return np.pad(self.probabilities.cumsum(axis=1), [(0, 0), (1, 0)])[:, self._places(x)]

    def sf(self, x: Floats) -> Floats:
        return np.pad(self.probabilities[:, ::-1].cumsum(axis=1)[:, ::-1], [(0, 0), (0, 1)])[:, self._places(x)]

    def mean(self) -> Array:
        return self.probabilities @ np.arange(self.probabilities.shape[1])[:, None]


def averaged(values: Array, probabilities: Floats) -> Array:
    """Each frame's mean of `values`, which a marginal gave. `probabilities` is (frames, states), or has histories."""
    return np.asarray((probabilities.reshape(len(probabilities), len(values), -1).sum(axis=2).T * values).sum(axis=0))
