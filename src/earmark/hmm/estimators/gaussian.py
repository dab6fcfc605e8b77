"""`GaussianHMM`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.checks import checked_array
from earmark.hmm.emissions import GaussianMixture
from earmark.hmm.estimators.settings import Seed
from earmark.hmm.estimators.single_gaussian import SingleGaussian


@dataclass(eq=False, repr=False)
class GaussianHMM(SingleGaussian):
    """States that each emit from a Gaussian.

    Parameters
    ----------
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
    means_
        Shape (states, features).
    covars_
        It reads as (states, features, features). It is set in that shape, or as (states,) if spherical,
        (states, features) if diagonal, or (features, features) if tied.
    """

    n_components: int = 1
    covariance_type: str = "diag"
    min_covar: float = 1e-8
    startprob_prior: ArrayLike | None = None
    transmat_prior: ArrayLike = 1.0
    means_prior: ArrayLike = 0
    means_weight: ArrayLike = 0
    covars_prior: ArrayLike = 0.0
    covars_weight: float = 1
    algorithm: str = "viterbi"
    random_state: Seed = None
    n_iter: int | None = None
    tol: float | None = None
    verbose: bool = False
    params: str = "stmc"
    init_params: str | None = None
    implementation: str = "log"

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
