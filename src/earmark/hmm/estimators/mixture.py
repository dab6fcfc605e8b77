"""`GMMHMM`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.checks import checked_array, checked_rows
from earmark.hmm.emissions import GaussianMixture
from earmark.hmm.emissions.covariance import check_covariances
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.covariance_types import GaussianFamily
from earmark.hmm.estimators.settings import Seed


@dataclass(eq=False, repr=False)
class GMMHMM(GaussianFamily):
    """States that each emit from a mixture of Gaussians.

    Parameters
    ----------
    n_mix
        The number of Gaussians in a state.
    weights_prior
        A Dirichlet prior on their weights, where 1 is none.
    covariance_type
        "diag", "spherical", "full" or "tied".
    min_covar
        No variance goes below this share of its feature's median squared deviation.
    means_prior, means_weight
        A prior mean, and how many frames it counts as.
    covars_prior, covars_weight
        The prior on the covariances, as in hmmlearn. By default there is none.
    {shared}

    Attributes
    ----------
    weights_
        Shape (states, mixtures).
    means_
        Shape (states, mixtures, features).
    covars_
        Shape (states, mixtures) if spherical, as `means_` if diagonal, with one more axis if full,
        and (states, features, features) if tied.
    """

    n_components: int = 1
    n_mix: int = 1
    min_covar: float = 1e-8
    startprob_prior: ArrayLike | None = None
    transmat_prior: ArrayLike = 1.0
    weights_prior: ArrayLike = 1.0
    means_prior: ArrayLike = 0.0
    means_weight: ArrayLike = 0.0
    covars_prior: ArrayLike | None = None
    covars_weight: ArrayLike | None = None
    algorithm: str = "viterbi"
    covariance_type: str = "diag"
    random_state: Seed = None
    n_iter: int | None = None
    tol: float | None = None
    verbose: bool = False
    params: str = "stmcw"
    init_params: str | None = None
    implementation: str = "log"

    weights_: Floats = field(init=False)
    covars_: Floats = field(init=False)
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"w": "weights_", "m": "means_", "c": "covars_"}

    def _emission(self) -> GaussianMixture:
        weights = checked_rows("weights_", self.weights_, (self.n_components, self._whole_number("n_mix", 1)))
        means = checked_array("means_", self.means_, (*weights.shape, None))
        states, mixtures, features = means.shape
        shapes = {"spherical": weights.shape, "diag": means.shape, "tied": (states, features, features)}
        shape = shapes.get(self._kind, (*means.shape, features))
        covars = check_covariances(checked_array("covars_", self.covars_, shape), self._is_full)
        pull = self._prior("means_weight", weights.shape)
        return GaussianMixture(
            weights,
            means,
            np.broadcast_to(self._untied(covars), (*means.shape, features)[: 3 + self._is_full]).copy(),
            self._rule("mixtures", *self._covariance_prior(shape, mixtures, features)),
            self.params,
            self._prior("weights_prior", weights.shape, 1.0) - 1,
            self._prior("means_prior", means.shape),
            pull if isinstance(pull, float) else pull[..., None],
        )

    def _untied(self, values: Floats) -> Floats:
        """Restore the axis that `covars_` leaves out."""
        return np.expand_dims(values, {"spherical": 2, "tied": 1}.get(self._kind, ()))

    def _covariance_prior(self, shape: tuple[int, ...], mixtures: int, features: int) -> tuple[Floats, Floats]:
        """hmmlearn's inverse-Wishart or inverse-gamma prior, as each component's scatter and frames."""
        if self._is_full:
            shares = mixtures if self._kind == "tied" else 1
            none = -(shares + features + 1.0)
            scatter = np.broadcast_to(self._prior("covars_prior", shape), shape)
            frames = np.broadcast_to(self._prior("covars_weight", shape[:-2], none) - none, shape[:-2])[..., None, None]
        else:
            shares = features if self._kind == "spherical" else 1
            none = -(shares + 2) / 2
            scatter = 2 * np.broadcast_to(self._prior("covars_weight", shape), shape)
            frames = 2 * np.broadcast_to(self._prior("covars_prior", shape, none) - none, shape)
        return self._untied(scatter / shares), self._untied(frames / shares)

    def _attributes(self, emission: GaussianMixture) -> dict[str, Any]:
        covars = emission.covariances
        covars = {"spherical": covars[:, :, 0], "tied": covars[:, 0]}.get(self._kind, covars)
        return {"weights_": emission.weights, "means_": emission.means, "covars_": covars.copy()}

    def _placeholders(self, frames: Floats) -> dict[str, Any]:
        return self._attributes(self._broad_mixture(frames, self._whole_number("n_mix", 1)))
