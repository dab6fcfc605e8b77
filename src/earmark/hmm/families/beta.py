"""The beta family."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.domains import SHAPE, Domain, Range
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.base import Family, Given, Sums
from earmark.hmm.families.solving import trigamma
from earmark.hmm.ties import Ties

_MOST_STEPS, _SETTLED = 30, 1e-2  # of Newton's method. After a step as short as this, its square is left


@dataclass(frozen=True, eq=False, repr=False)
class Beta(Family):
    """Proportions between 0 and 1.

    Parameters
    ----------
    a, b
        The two shapes. The mean is `a / (a + b)`.

    {rules}
    """

    a: Given = None
    b: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"a": SHAPE, "b": SHAPE}
    _shape_ties: ClassVar[Ties]

    @property
    def support(self) -> Range:
        return Range("above 0 and below 1", 0, 1)

    def laid_out(self, states: int, columns: Sequence[Hashable]) -> Self:
        own = super().laid_out(states, columns)
        return own._with(_shape_ties=Ties.joined(*(ties.reshaped(states, 1) for ties in own._ties.values())))

    def log_density(self, x: Floats, design: Floats) -> Floats:
        powers = np.column_stack([self.a, self.b]) - 1
        return np.asarray(powers @ _logs(x) - scipy.special.betaln(self.a, self.b)[:, None])

    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        return Sums((occupancy @ _logs(x).T, occupancy.sum(axis=1, keepdims=True)))

    def estimates(self, sums: Sums) -> dict[str, Floats]:
        """By Newton's method on the shapes' logarithms."""
        (logs, frames), shapes, digamma = sums, np.column_stack([self.a, self.b]), scipy.special.digamma
        for _ in range(_MOST_STEPS):
            total = shapes.sum(axis=1, keepdims=True)
            gradient = shapes * (logs + frames * (digamma(total) - digamma(shapes)))
            curvature = trigamma(shapes)[:, None] * np.eye(2) - trigamma(total)[:, None]
            information = curvature * (frames * shapes)[:, None] * shapes[..., None]
            step = self._shape_ties.newton_step(gradient, information, np.ones(2))
            shapes = shapes * np.exp(step)
            if (abs(step) < _SETTLED).all() or shapes.max() > SHAPE.most:
                break
        return {"a": shapes[:, 0], "b": shapes[:, 1]}

    def _broad(self, x: Floats) -> Mapping[str, Any]:
        return {"a": 2 * x.mean(), "b": 2 - 2 * x.mean()}

    def sort_keys(self) -> Floats:
        return np.column_stack([self.a / (self.a + self.b), self.a])

    def draw(self, states: Ints, design: Floats, rng: np.random.Generator) -> Array:
        return np.asarray(np.clip(rng.beta(self.a[states], self.b[states]), 1e-300, np.nextafter(1, 0)))

    def marginals(self, design: Floats) -> list[Marginal]:
        return [scipy.stats.beta(self.a[:, None], self.b[:, None])]


def _logs(x: Floats) -> Floats:
    return np.array([np.log(x), np.log1p(-x)])
