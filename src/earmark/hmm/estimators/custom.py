"""`HMM`: an estimator for an emission family of your own."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, Ints
from earmark.hmm.emissions import Emission
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.settings import Seed

_FEWEST_FRAMES = 5  # that a state is given, if the labels leave it out


@dataclass(eq=False, repr=False)
class HMM(BaseHMM):
    """States that emit from a family of your own.

    Parameters
    ----------
    emission
        Where training starts: an instance of a subclass of `Emission`, or a function of `(frames, labels, n_states)`
        that makes one from frames that are roughly labelled with states. With a function, `fit` can try many starts.
    {shared}

    Attributes
    ----------
    emission_
        The fitted `Emission`.
    """

    n_components: int = 1
    emission: Emission | Callable[[Floats, Ints, int], Emission] | None = None
    _: KW_ONLY
    startprob_prior: ArrayLike | None = None
    transmat_prior: ArrayLike = 1.0
    algorithm: str = "viterbi"
    random_state: Seed = None
    n_iter: int | None = None
    tol: float | None = None
    verbose: bool = False
    params: str = "ste"
    init_params: str | None = None
    implementation: str = "log"

    emission_: Emission = field(init=False)
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"e": "emission_"}
    _ANCHOR = "emission_"

    def _columns(self) -> int | None:
        emission = vars(self).get("emission_", self.emission)
        return emission.n_columns if isinstance(emission, Emission) else None

    def _is_anchored(self) -> bool:
        return super()._is_anchored() or not callable(self.emission)

    def _emission(self) -> Emission:
        if not isinstance(self.emission_, Emission):
            raise ValueError(f"emission_ must be an Emission, not {self.emission_!r}.")
        self._check_states(self.emission_)
        return self.emission_

    def _check_states(self, emission: Emission) -> None:
        """The kernels trust an emission's shapes, and `sample` would not score anything first."""
        if emission.n_columns is not None:
            frame = emission.sample(np.zeros(1, np.int64), np.random.default_rng(0))
            scores = emission.scores(np.array(frame, np.float64).reshape(1, -1))
            if np.shape(scores) != (1, self.n_components):
                raise ValueError(
                    f"n_components is {self.n_components}, but the emission scores {np.size(scores)} states."
                )

    def _attributes(self, emission: Emission) -> dict[str, Any]:
        return {"emission_": emission}

    def _placeholders(self, frames: Floats) -> dict[str, Any]:
        if not callable(self.emission):
            return {"emission_": self.emission}
        filled = np.where(np.isnan(frames), np.nanmean(frames, axis=0), frames)
        labels = np.arange(len(frames)) * self.n_components // len(frames)
        return {"emission_": self.emission(filled, labels, self.n_components)}

    def _guessed(self, template: Emission, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Emission:
        assert callable(self.emission)
        labels = occupancy.argmax(axis=1)
        for unused in np.setdiff1d(np.arange(self.n_components), labels):
            labels[rng.integers(len(labels), size=_FEWEST_FRAMES)] = unused
        return self.emission(frames, labels, self.n_components)
