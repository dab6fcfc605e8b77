"""`VariationalGaussianHMM`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.checks import checked_array
from earmark.hmm.emissions import GaussianMixture
from earmark.hmm.emissions.covariance import check_covariances
from earmark.hmm.emissions.variational import NormalWishart, WishartGaussian
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.settings import Seed
from earmark.hmm.estimators.single_gaussian import SingleGaussian
from earmark.hmm.estimators.variational import Variational, read_only

_USUAL_SCALE = 1e-3  # of each feature's median squared deviation


@dataclass(eq=False, repr=False)
class VariationalGaussianHMM(Variational, SingleGaussian):
    """`GaussianHMM`, trained by variational Bayes. `monitor_.history` has the lower bound on the log evidence.

    Parameters
    ----------
    startprob_prior, transmat_prior
        The parameters of Dirichlet priors. With None, those of a row are equal and add up to 1.
    means_prior, beta_prior
        A prior mean, and how many frames it counts as. With None, the data's mean counts as one frame.
    scale_prior, dof_prior
        A Wishart prior: a scatter in the shape in which `covars_` is set, and how many frames it counts as. With None,
        a thousandth of the data's spread counts as a frame for each feature. The other arguments are `GaussianHMM`'s.

    Attributes
    ----------
    startprob_posterior_, transmat_posterior_, means_posterior_, beta_posterior_, scale_posterior_, dof_posterior_
        The posteriors. `covars_` is the scale over the degrees of freedom, and the other usual attributes are means.
    startprob_prior_, transmat_prior_, means_prior_, beta_prior_, scale_prior_, dof_prior_
        The priors that were used.
    """

    n_components: int = 1
    covariance_type: str = "full"
    startprob_prior: ArrayLike | None = None
    transmat_prior: ArrayLike | None = None
    means_prior: ArrayLike | None = None
    beta_prior: ArrayLike | None = None
    dof_prior: ArrayLike | None = None
    scale_prior: ArrayLike | None = None
    algorithm: str = "viterbi"
    random_state: Seed = None
    n_iter: int | None = None
    tol: float | None = None
    verbose: bool = False
    params: str = "stmc"
    init_params: str | None = None
    implementation: str = "log"

    min_covar = 0.0  # the prior is the floor
    _centre_ = np.zeros(())  # of the training data
    _OPTIONAL: ClassVar[dict[str, str]] = (
        Variational._OPTIONAL
        | dict.fromkeys(["means_prior_", "beta_prior_", "beta_posterior_"], "m")
        | dict.fromkeys(["scale_prior_", "dof_prior_", "_dof_"], "c")
    )

    @property
    def means_posterior_(self) -> Floats:
        return self.means_

    @means_posterior_.setter
    def means_posterior_(self, means: ArrayLike) -> None:
        self.means_ = np.array(means, np.float64)

    @property
    def dof_posterior_(self) -> Any:
        self._require("_dof_")
        return float(vars(self)["_dof_"]) if self._kind == "tied" else read_only(vars(self)["_dof_"])

    @dof_posterior_.setter
    def dof_posterior_(self, dof: ArrayLike) -> None:
        """The scale stays as it was, whichever of the two is set first."""
        scale = self.scale_posterior_ if {"_dof_", "_covars_"} <= vars(self).keys() else None
        vars(self)["_dof_"] = checked_array(
            "dof_posterior_", dof, () if self._kind == "tied" else (self.n_components,), 1e-300
        )
        if scale is not None:
            self.scale_posterior_ = scale

    @property
    def scale_posterior_(self) -> Floats:
        self._require("_covars_", "_dof_")
        return read_only((self._value("_covars_").T * vars(self)["_dof_"]).T)

    @scale_posterior_.setter
    def scale_posterior_(self, scale: ArrayLike) -> None:
        self.covars_ = (np.transpose(scale) / vars(self).setdefault("_dof_", np.array(1.0))).T

    def _measure(self, sequences: Sequences, frames: Callable[[], Floats]) -> None:
        super()._measure(sequences, frames)
        self._centre_ = np.ma.masked_invalid(frames()).mean(axis=0).filled(0)

    def _emission(self) -> GaussianMixture:
        means = checked_array("means_", self.means_, (self.n_components, None))
        covariances = self._covariances(means.shape[1])
        return GaussianMixture(np.ones((len(means), 1)), means[:, None], covariances, self._rule("states"), self.params)

    def _variational_emission(self) -> WishartGaussian:
        own = self._emission()
        (states, _, features), usual = own.means.shape, _USUAL_SCALE * np.broadcast_to(self._spread_, own.n_columns)
        usual = np.diag(usual) if self._is_full else usual.mean() if self._kind == "spherical" else usual
        scale = self._positive("scale_prior_", np.shape(self._value("_covars_")), usual, -np.inf)
        prior = NormalWishart(
            self._positive("means_prior_", (states, features), self._centre_, -np.inf)[:, None],
            self._positive("beta_prior_", (states,), 1.0),
            self._positive("dof_prior_", (states,), features, features - 1),
            self._for_emission(check_covariances(scale, self._is_full, "scale_prior"), features),
        )
        beta = self._positive("beta_posterior_", (states,), self._frames_per_state_)
        dof = self._positive("_dof_", (states,), self._frames_per_state_ + features, features - 1)
        return WishartGaussian(
            own.weights, own.means, own.covariances, own.rule, own.learn, beta=beta, dof=dof, prior=prior
        )

    def _attributes(self, emission: GaussianMixture) -> dict[str, Any]:
        if not isinstance(emission, WishartGaussian):
            return super()._attributes(emission)
        prior, own = emission.prior, np.s_[0, ...] if self._kind == "tied" else np.s_[:]
        return super()._attributes(emission) | {
            "means_prior_": prior.means[:, 0],
            "beta_prior_": prior.beta,
            "dof_prior_": prior.dof[own],
            "scale_prior_": super()._attributes(replace(emission, covariances=prior.scale))["_covars_"],
            "beta_posterior_": emission.beta,
            "_dof_": emission.dof[own],
        }
