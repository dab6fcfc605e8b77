"""The means and covariances of states that each have one Gaussian, in the shapes that hmmlearn gives them."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.checks import checked_array
from earmark.hmm.emissions import GaussianMixture
from earmark.hmm.emissions.covariance import check_covariances
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.covariance_types import GaussianFamily


class SingleGaussian(GaussianFamily):
    _covars_: Floats
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"m": "means_", "c": "_covars_"}

    @property
    def covars_(self) -> Floats:
        """The covariance matrices, as (states, features, features). They may be edited in place."""
        self._require("_covars_")
        if self._covars_.ndim < 3:  # from now on, what the user holds is what is kept
            covariances = self._covariances(self._columns())[:, 0]
            self._covars_ = covariances if self._is_full else covariances[..., None] * np.eye(covariances.shape[1])
        return self._covars_

    @covars_.setter
    def covars_(self, covars: ArrayLike) -> None:
        compact = self._compact(np.array(covars, np.float64))
        self._checked(compact, compact.shape[-1] if compact.ndim > 1 else None)
        self._covars_ = compact

    def _value(self, name: str) -> Any:
        return self._compact(self._covars_) if name == "_covars_" else super()._value(name)

    def _compact(self, covars: Floats) -> Floats:
        """Without what the covariance type makes redundant."""
        if covars.ndim == 3 and self._kind != "full":
            compact = covars[0] if self._is_full else np.diagonal(covars, axis1=1, axis2=2).copy()
            whole = compact if self._is_full else compact[..., None] * np.eye(covars.shape[1])
            if not np.array_equal(covars, np.broadcast_to(whole, covars.shape), equal_nan=True):
                rule = "the same for every state" if self._is_full else "zero off the diagonal"
                raise ValueError(f"covars_ must be {rule}, as covariance_type is {self._kind!r}.")
            covars = compact
        if self._kind == "spherical" and covars.ndim > 1:
            if ((covars := covars.reshape(len(covars), -1)) != covars[:, :1]).any():
                raise ValueError("covars_ must have one variance for each state, as covariance_type is 'spherical'.")
            covars = covars[:, 0]
        return covars

    def _checked(self, covars: Floats, features: int | None) -> Floats:
        states, square = self.n_components, (features, features)
        shapes = {"spherical": (states,), "diag": (states, features), "tied": square, "full": (states, *square)}
        return check_covariances(checked_array("covars_", covars, shapes[self._kind]), self._is_full)

    def _covariances(self, features: int | None) -> Floats:
        return self._for_emission(self._checked(self._value("_covars_"), features), features)

    def _for_emission(self, covars: Floats, features: int | None) -> Floats:
        """From the shape in which `covars_` is set."""
        if self._kind == "spherical":
            covars = np.repeat(covars[:, None], features or 1, axis=1)
        return np.repeat(covars[None, None], self.n_components, axis=0) if self._kind == "tied" else covars[:, None]

    def _attributes(self, emission: GaussianMixture) -> dict[str, Any]:
        covars = emission.covariances[:, 0]
        covars = {"spherical": covars[:, 0], "tied": covars[0]}.get(self._kind, covars)
        return {"means_": emission.means[:, 0].copy(), "_covars_": covars.copy()}

    def _placeholders(self, frames: Floats) -> dict[str, Any]:
        return self._attributes(self._broad_mixture(frames, 1))
