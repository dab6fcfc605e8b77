"""`PoissonHMM`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.checks import checked_array
from earmark.hmm.emissions import PoissonCounts
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.settings import Seed


@dataclass(eq=False, repr=False)
class PoissonHMM(BaseHMM):
    """States that emit independent Poisson counts.

    Parameters
    ----------
    lambdas_prior, lambdas_weight
        A gamma prior: so many counts, seen in so many frames.
    {shared}

    Attributes
    ----------
    lambdas_
        Shape (states, features). The mean counts.
    """

    n_components: int = 1
    startprob_prior: ArrayLike | None = None
    transmat_prior: ArrayLike = 1.0
    lambdas_prior: ArrayLike = 0.0
    lambdas_weight: ArrayLike = 0.0
    algorithm: str = "viterbi"
    random_state: Seed = None
    n_iter: int | None = None
    tol: float | None = None
    verbose: bool = False
    params: str = "stl"
    init_params: str | None = None
    implementation: str = "log"

    lambdas_: Floats = field(init=False)
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"l": "lambdas_"}
    _ANCHOR = "lambdas_"

    def _columns(self) -> int | None:
        return self._last_axis("lambdas_")

    def _emission(self) -> PoissonCounts:
        rates = checked_array("lambdas_", self.lambdas_, (self.n_components, None), least=0)
        priors = self._prior("lambdas_prior", rates.shape), self._prior("lambdas_weight", rates.shape)
        if any(np.any(prior < 0) for prior in priors):
            raise ValueError("lambdas_prior and lambdas_weight must not be negative.")
        return PoissonCounts(rates, *priors)

    def _attributes(self, emission: PoissonCounts) -> dict[str, Any]:
        return {"lambdas_": emission.rates}

    def _placeholders(self, frames: Floats) -> dict[str, Any]:
        return {"lambdas_": np.ones((self.n_components, frames.shape[1]))}
