"""Families whose mean may also follow their own earlier values."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats, Ints, for_kernels
from earmark.hmm.families.regression import Regressed
from earmark.hmm.kernels import sampling

_MOST_LAGS = 10_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Autoregressed(Regressed):
    """A value is its mean plus noise. The `design` begins with the columns one frame before, then two, and so on."""

    lags: int = 0

    @property
    def n_lags(self) -> int:
        if not isinstance(self.lags, int | np.integer) or not 0 <= self.lags <= _MOST_LAGS:
            raise ValueError(f"lags must be a whole number from 0 to {_MOST_LAGS:,}, not {self.lags!r}.")
        return int(self.lags)

    def simulate(self, paths: Ints, design: Floats, rng: np.random.Generator) -> Floats:
        """Values along `paths` of (paths, frames), which share a `design`. A lag that they will supply is NaN in it.

        If a lag from before the first frame is NaN too, it is the level that the first state would settle at.
        """
        if not self.lags:
            return super().simulate(paths, design, rng)
        (count, frames), features = paths.shape, self.intercept[0].size
        own = self.slopes.reshape(len(self.slopes), features, -1)[..., : self.lags * features]
        slopes = for_kernels(own.reshape(len(own), features, self.lags, features))
        terms = np.repeat(design[:, None], count, axis=1)
        lagged = terms[: self.lags * features].reshape(self.lags, features, count, frames)
        levels = self._settled_levels(slopes, design[self.lags * features :, 0])[paths[:, 0]].T[..., None]
        for lag, values in enumerate(lagged, 1):
            values[..., :lag], values[..., lag:] = np.where(np.isnan(values[..., :lag]), levels, values[..., :lag]), 0
        drawn = for_kernels(self.draw(paths.ravel(), terms.reshape(len(terms), -1), rng))
        sampling.autoregress(slopes, for_kernels(paths, np.int64), drawn.reshape(count, frames, features))
        return drawn

    def _settled_levels(self, slopes: Floats, regressors: Floats) -> Floats:
        drive = self._means(np.append(np.zeros(slopes[0, 0].size), regressors)[:, None]).reshape(len(slopes), -1, 1)
        return np.asarray(np.linalg.pinv(np.eye(slopes.shape[1]) - slopes.sum(axis=2)) @ drive)[..., 0]
