"""`PoissonHMM` and `MultinomialHMM`."""

from collections.abc import Callable
from typing import Any, ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.emissions import Multinomial, Poisson
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.settings import Extras, Seed
from earmark.hmm.probabilities import checked_array, checked_rows, normalised
from earmark.hmm.sequences import Sequences
from earmark.hmm.starting import Sample


def _mean_counts(sample: Sample, states: int, rng: np.random.Generator, thorough: bool) -> Floats:
    """Each state's mean frame, drawn a little towards a random one so that none is zero or like another."""
    counts, labels = abs(sample.filled), sample.labels(states, rng, thorough)
    sums = (counts.mean(axis=0) + 1 / len(counts)) * rng.uniform(0.5, 1.5, (states, counts.shape[1]))
    np.add.at(sums, labels, counts)
    means: Floats = sums / (1 + np.bincount(labels, minlength=states)[:, None])
    return means


class PoissonHMM(BaseHMM):
    """States that emit independent Poisson counts with the means `lambdas_[state, feature]`."""

    lambdas_: Floats
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"l": "lambdas_"}

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        lambdas_prior: ArrayLike = 0.0,
        lambdas_weight: ArrayLike = 0.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stl",
        init_params: str | None = None,
        implementation: str = "log",
        **extras: Unpack[Extras],
    ) -> None:
        self._remember(locals())

    def _columns(self) -> int | None:
        return self._last_axis("lambdas_")

    def _emission(self) -> Poisson:
        rates = checked_array("lambdas_", self.lambdas_, (self.n_components, None), least=0)
        priors = self._prior("lambdas_prior", rates.shape), self._prior("lambdas_weight", rates.shape)
        if any(np.any(prior < 0) for prior in priors):
            raise ValueError("lambdas_prior and lambdas_weight must not be negative.")
        return Poisson(rates, *priors)

    def _attributes(self, emission: Poisson) -> dict[str, Any]:
        return {"lambdas_": emission.rates}

    def _guess(self, sample: Sample, rng: np.random.Generator, thorough: bool) -> dict[str, Any]:
        return {"lambdas_": _mean_counts(sample, self.n_components, rng, thorough)}


class MultinomialHMM(BaseHMM):
    """States that emit how often each symbol came up in `n_trials` draws from `emissionprob_[state]`.

    With `n_trials` None, or one number for each frame, every frame's own total is its number of draws.
    """

    n_trials: ArrayLike | None
    emissionprob_: Floats
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"e": "emissionprob_"}
    _trials_seen: int | None = None

    def __init__(
        self,
        n_components: int = 1,
        n_trials: ArrayLike | None = None,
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

    def _columns(self) -> int | None:
        return self._last_axis("emissionprob_")

    def _emission(self) -> Multinomial:
        table = checked_rows("emissionprob_", self.emissionprob_, (self.n_components, None))
        given = [] if self.n_trials is None else np.unique(self.n_trials).tolist()
        trials = given[0] if len(given) == 1 else None
        return Multinomial(table, trials=trials, usual_trials=self._trials_seen)

    def _attributes(self, emission: Multinomial) -> dict[str, Any]:
        return {"emissionprob_": emission.probabilities}

    def _measure(self, sequences: Sequences, sample: Callable[[], Sample]) -> None:
        totals = np.unique(sample().filled.sum(axis=1))
        self._trials_seen = int(totals[0]) if len(totals) == 1 else None

    def _guess(self, sample: Sample, rng: np.random.Generator, thorough: bool) -> dict[str, Any]:
        return {"emissionprob_": normalised(_mean_counts(sample, self.n_components, rng, thorough))}
