"""What `GaussianHMM` and `GMMHMM` share: hmmlearn's covariance types, for one mixture family."""

from collections.abc import Callable
from typing import Any

import numpy as np

from earmark.arrays import Floats
from earmark.hmm.emissions import GaussianMixture
from earmark.hmm.emissions.covariance import CovarianceRule, spread_of
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.base import BaseHMM

_VARIANCE_PER_SPREAD = 2.2  # for a Gaussian


class GaussianFamily(BaseHMM):
    min_covar: float
    means_: Floats
    _spread_: Floats | float = 1.0  # of the training data, for the floor
    _ANCHOR = "means_"

    @property
    def _kind(self) -> str:
        return self._choice("covariance_type", "spherical", "diag", "full", "tied")

    @property
    def _is_full(self) -> bool:
        return self._kind in ("full", "tied")

    def _columns(self) -> int | None:
        return self._last_axis("means_")

    def _measure(self, sequences: Sequences, frames: Callable[[], Floats]) -> None:
        self._spread_ = spread_of(frames())

    def _rule(self, tied_along: Any, scatter: Floats | float = 0.0, frames: Floats | float = 0.0) -> CovarianceRule:
        if not self.min_covar >= 0:
            raise ValueError(f"min_covar must not be negative, but is {self.min_covar}.")
        tie = {"tied": tied_along, "spherical": "features"}.get(self._kind)
        return CovarianceRule(tie, max(self.min_covar, 1e-20), self._spread_, scatter, frames)

    def _broad_mixture(self, frames: Floats, mixtures: int) -> GaussianMixture:
        """Every component is as wide as the data."""
        shape, variances = (self.n_components, mixtures, frames.shape[1]), _VARIANCE_PER_SPREAD * self._spread_
        variances = np.broadcast_to(np.mean(variances) if self._kind == "spherical" else variances, shape)
        covariances = variances[..., None] * np.eye(shape[2]) if self._is_full else variances
        return GaussianMixture(np.full(shape[:2], 1 / mixtures), np.zeros(shape), covariances)
