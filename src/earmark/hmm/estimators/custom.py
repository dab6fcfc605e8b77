"""`HMM`: an estimator for an emission family of your own."""

from collections.abc import Callable
from typing import Any, ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, Ints
from earmark.hmm.emissions import Emission
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.settings import Extras, Seed
from earmark.hmm.starting import Sample


class HMM(BaseHMM):
    """States that emit from `emission_`, an instance of a subclass of `Emission`.

    `emission` is where training starts: such an instance, or a function of `(frames, labels, n_states)` that
    makes one. `labels` puts each frame in a state, by what is known, by equal segments or by k-means.
    """

    emission: Emission | Callable[[Floats, Ints, int], Emission] | None
    emission_: Emission
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"e": "emission_"}

    def __init__(
        self,
        n_components: int = 1,
        emission: Emission | Callable[[Floats, Ints, int], Emission] | None = None,
        *,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "ste",
        init_params: str | None = None,
        implementation: str = "log",
        **extras: Unpack[Extras],
    ) -> None:
        self._remember(locals())

    def _columns(self) -> None:
        return None

    def _emission(self) -> Emission:
        if not isinstance(self.emission_, Emission):
            raise ValueError(f"emission_ must be an Emission, not {self.emission_!r}.")
        return self.emission_

    def _attributes(self, emission: Emission) -> dict[str, Any]:
        return {"emission_": emission}

    def _guess(self, sample: Sample, rng: np.random.Generator, thorough: bool) -> dict[str, Any]:
        if callable(self.emission):
            labels = sample.labels(self.n_components, rng, thorough)
            return {"emission_": self.emission(sample.filled, labels, self.n_components)}
        return {"emission_": self.emission}
