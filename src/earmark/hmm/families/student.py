"""Student's t family."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.domains import FREEDOM, LEVEL, WIDTH, Domain
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.autoregression import Autoregressed
from earmark.hmm.families.base import Given
from earmark.hmm.families.solving import scored_by_reciprocal, trigamma

_FIRST_FREEDOM = 10.0


@dataclass(frozen=True, eq=False, repr=False)
class StudentT(Autoregressed):
    """Student's t distribution, whose heavy tails keep outliers from making states of their own.

    Parameters
    ----------
    mean, scale, df
        The centre, the scale, and the degrees of freedom. An estimate of 10,000 for `df` says that the state is normal.
    lags
        On how many of its own earlier values the mean depends. They come first in `slopes`.
    {regression}

    {rules}
    """

    mean: Given = None
    scale: Given = None
    df: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"mean": LEVEL, "scale": WIDTH, "df": FREEDOM}

    def _log_density(self, x: Floats, means: Floats) -> Floats:
        scale, df = self.scale[:, None], self.df[:, None]
        constant = -scipy.special.betaln(0.5, df / 2) - np.log(scale * np.sqrt(df))
        return np.asarray(constant - (df + 1) / 2 * np.log1p(np.square(x - means) / (df * scale**2)))

    def _weights_and_sums(self, x: Floats, means: Floats, occupancy: Floats) -> tuple[Floats, tuple[Floats, ...]]:
        """An outlier counts as a frame from a wider normal distribution."""
        scale, df = self.scale[:, None], self.df[:, None]
        squares = np.square((x - means) / scale)
        weights = occupancy * (df + 1) / (df + squares)
        sums = np.vecdot(weights, squares), np.vecdot(occupancy, np.log1p(squares / df)), occupancy.sum(axis=1)
        return weights / scale**2, sums

    def _others(self, *sums: Floats) -> dict[str, Floats]:
        (squares, logs, frames), df, digamma = sums, self.df, scipy.special.digamma
        gradient = (frames * (digamma((df + 1) / 2) - digamma(df / 2)) - logs + (squares - frames) / df) / 2
        information = (trigamma(df / 2) - trigamma((df + 1) / 2)) / 4 - (df + 5) / (2 * df * (df + 1) * (df + 3))
        return {
            "scale": np.sqrt(self._ties["scale"].ratio(squares * self.scale**2, frames, self.scale**2)),
            "df": scored_by_reciprocal(df, gradient, frames * information, self._ties["df"]),
        }

    def _broad_others(self, x: Floats) -> Mapping[str, Any]:
        return {"scale": self._unit, "df": _FIRST_FREEDOM}

    def _draw(self, states: Ints, means: Floats, rng: np.random.Generator) -> Array:
        return np.asarray(means + self.scale[states] * rng.standard_t(self.df[states]))

    def marginals(self, design: Floats) -> list[Marginal]:
        return [scipy.stats.t(self.df[:, None], self._means(design), self.scale[:, None])]
