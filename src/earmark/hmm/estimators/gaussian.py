"""`GaussianHMM` and `GMMHMM`: hmmlearn's shapes and priors, translated to one mixture family."""

from collections.abc import Callable
from typing import Any, ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.emissions import GaussianMixture
from earmark.hmm.emissions.covariance import CovarianceRule, check_covariances, spread_of
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.settings import Extras, Seed
from earmark.hmm.kmeans import kmeans, nearest
from earmark.hmm.probabilities import checked_array, checked_rows, normalised
from earmark.hmm.sequences import Sequences
from earmark.hmm.starting import Sample

_CLUSTER_DOUBT = 0.5


class _GaussianBase(BaseHMM):
    min_covar: float
    means_: Floats
    _spread: Floats | float = 1.0  # of the training data, for the floor

    @property
    def _kind(self) -> str:
        return self._choice("covariance_type", "spherical", "diag", "full", "tied")

    @property
    def _is_full(self) -> bool:
        return self._kind in ("full", "tied")

    def _columns(self) -> int | None:
        return self._last_axis("means_")

    def _measure(self, sequences: Sequences, sample: Callable[[], Sample]) -> None:
        self._spread = spread_of(sample().frames)

    def _rule(self, tied_along: Any, scatter: Floats | float = 0.0, frames: Floats | float = 0.0) -> CovarianceRule:
        if not self.min_covar >= 0:
            raise ValueError(f"min_covar must not be negative, but is {self.min_covar}.")
        tie = {"tied": tied_along, "spherical": "features"}.get(self._kind)
        return CovarianceRule(tie, max(self.min_covar, 1e-20) * self._spread, scatter, frames)

    def _guess_mixture(
        self, sample: Sample, mixtures: int, rule: CovarianceRule, rng: np.random.Generator, thorough: bool
    ) -> GaussianMixture:
        """Give each frame to one component, and fit each to its own frames and a little of all."""
        states, frames, points = self.n_components, sample.filled, sample.standardised(sample.filled)
        if hasattr(self, "means_"):
            given = checked_array("means_", np.reshape(self.means_, (-1, frames.shape[1])), (states * mixtures, None))
            components = nearest(points, sample.standardised(given))
        else:
            components = (labels := sample.labels(states, rng, thorough)) * mixtures
            for state in np.unique(labels) if mixtures > 1 else ():
                own = points[labels == state]
                components[labels == state] += nearest(own, kmeans(own, mixtures, rng))
        centred, means, scatters = frames - frames[0], [], []
        overall = np.atleast_2d(np.cov(centred.T, bias=True))
        counts = np.bincount(components, minlength=states * mixtures)
        # k-means can be wrong where hints are not, so its clusters start broader.
        borrowed = 1 + _CLUSTER_DOUBT * np.bincount(components, sample.hints < 0, len(counts))
        for component, extra in enumerate(borrowed):
            own = centred[components == component]
            means.append(own.mean(axis=0) if len(own) else centred[rng.integers(len(centred))])
            scatters.append((own - means[-1]).T @ (own - means[-1]) + extra * overall)
        sizes = (counts + borrowed).reshape(states, mixtures)
        scatter = np.reshape(scatters, (states, mixtures, *overall.shape))
        scatter = scatter if self._is_full else np.diagonal(scatter, axis1=2, axis2=3)
        covariances = rule.estimate(np.ones(scatter.shape), scatter, sizes)
        return GaussianMixture(normalised(sizes), np.reshape(means, (states, mixtures, -1)) + frames[0], covariances)


class GaussianHMM(_GaussianBase):
    """States that each emit from a Gaussian: `means_` is (states, features).

    `covars_` reads as (states, features, features). It is set in that shape, or as (states,) if spherical,
    (states, features) if diagonal, or (features, features) if tied.
    """

    _covars_: Floats
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"m": "means_", "c": "_covars_"}

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float = 1e-8,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0,
        means_weight: ArrayLike = 0,
        covars_prior: ArrayLike = 0.0,
        covars_weight: float = 1,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str | None = None,
        implementation: str = "log",
        **extras: Unpack[Extras],
    ) -> None:
        self._remember(locals())

    @property
    def covars_(self) -> Floats:
        self._require("_covars_")
        if self._kind == "full":
            return self._covars_
        covariances = self._covariances(self._columns())[:, 0]
        return covariances if self._is_full else covariances[..., None] * np.eye(covariances.shape[1])

    @covars_.setter
    def covars_(self, covars: ArrayLike) -> None:
        covars = np.array(covars, np.float64)
        if self._kind == "tied" and covars.ndim == 3 and (covars == covars[0]).all():
            covars = covars[0]
        if not self._is_full and covars.ndim == 3 and (covars == covars * np.eye(covars.shape[-1])).all():
            covars = np.diagonal(covars, axis1=1, axis2=2).copy()
        if self._kind == "spherical" and covars.ndim > 1 and (covars == covars[:, :1]).all():
            covars = covars.reshape(len(covars), -1)[:, 0]
        self._checked(covars, covars.shape[-1] if covars.ndim > 1 else None)
        self._covars_ = covars

    def _checked(self, covars: Floats, features: int | None) -> Floats:
        states, square = self.n_components, (features, features)
        shapes = {"spherical": (states,), "diag": (states, features), "tied": square, "full": (states, *square)}
        return check_covariances(checked_array("covars_", covars, shapes[self._kind]), self._is_full)

    def _covariances(self, features: int | None) -> Floats:
        """In the engine's shape."""
        covars = self._checked(self._covars_, features)
        if self._kind == "spherical":
            covars = np.repeat(covars[:, None], features or 1, axis=1)
        return np.repeat(covars[None, None], self.n_components, axis=0) if self._kind == "tied" else covars[:, None]

    def _emission(self) -> GaussianMixture:
        means = checked_array("means_", self.means_, (self.n_components, None))
        (states, features), covariances = means.shape, self._covariances(means.shape[1])

        def prior(name: str, like: Floats) -> Floats | float:
            values = self._prior(name, like[:, 0].shape)
            return values if isinstance(values, float) else values[:, None]

        # One prior serves a tied covariance, so each state holds a share of it.
        shares, weight = states if self._kind == "tied" else 1, self._prior("covars_weight", ())
        frames = max(float(weight) - (features if self._is_full else 1), 0)
        if self._kind == "spherical" and np.shape(vars(self)["covars_prior"]) == (states,):
            scatter: Floats | float = np.reshape(self._prior("covars_prior", (states,)), (states, 1, 1))
        else:
            scatter = prior("covars_prior", covariances)
        return GaussianMixture(
            np.ones((states, 1)),
            means[:, None],
            covariances,
            self._rule("states", scatter / shares, frames / shares),
            self.params,
            mean_prior=prior("means_prior", means[:, None]),
            mean_prior_frames=prior("means_weight", means[:, None, :1] if self._is_full else means[:, None]),
        )

    def _attributes(self, emission: GaussianMixture) -> dict[str, Any]:
        covars = emission.covariances[:, 0]
        covars = {"spherical": covars[:, 0], "tied": covars[0]}.get(self._kind, covars)
        return {"means_": emission.means[:, 0].copy(), "_covars_": covars.copy()}

    def _guess(self, sample: Sample, rng: np.random.Generator, thorough: bool) -> dict[str, Any]:
        return self._attributes(self._guess_mixture(sample, 1, self._rule("states"), rng, thorough))


class GMMHMM(_GaussianBase):
    """States that each emit from `n_mix` Gaussians.

    `weights_` is (states, mixtures) and `means_` is (states, mixtures, features). `covars_` is (states, mixtures)
    if spherical, as `means_` if diagonal, with one more axis if full, and (states, features, features) if tied.
    """

    weights_: Floats
    covars_: Floats
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"w": "weights_", "m": "means_", "c": "covars_"}

    def __init__(
        self,
        n_components: int = 1,
        n_mix: int = 1,
        min_covar: float = 1e-8,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        weights_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0.0,
        means_weight: ArrayLike = 0.0,
        covars_prior: ArrayLike | None = None,
        covars_weight: ArrayLike | None = None,
        algorithm: str = "viterbi",
        covariance_type: str = "diag",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmcw",
        init_params: str | None = None,
        implementation: str = "log",
        **extras: Unpack[Extras],
    ) -> None:
        self._remember(locals())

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

    def _guess(self, sample: Sample, rng: np.random.Generator, thorough: bool) -> dict[str, Any]:
        mixtures = self._whole_number("n_mix", 1)
        return self._attributes(self._guess_mixture(sample, mixtures, self._rule("mixtures"), rng, thorough))
