"""`MultinomialHMM`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, normalised
from earmark.checks import checked_rows
from earmark.hmm.emissions import Multinomial
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.settings import Seed


@dataclass(eq=False, repr=False)
class MultinomialHMM(BaseHMM):
    """States that emit how often each symbol came up in several draws.

    Parameters
    ----------
    n_trials
        The number of draws. With None, or one number for each frame, it is each frame's own total.
    {shared}

    Attributes
    ----------
    emissionprob_
        Shape (states, symbols).
    """

    n_components: int = 1
    n_trials: ArrayLike | None = None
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

    emissionprob_: Floats = field(init=False)
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"e": "emissionprob_"}
    _ANCHOR = "emissionprob_"

    def _columns(self) -> int | None:
        return self._last_axis("emissionprob_")

    def _emission(self) -> Multinomial:
        table = checked_rows("emissionprob_", self.emissionprob_, (self.n_components, None))
        given = [] if self.n_trials is None else np.unique(self.n_trials).tolist()
        trials = given[0] if len(given) == 1 else None
        return Multinomial(table, trials=trials, usual_trials=vars(self).get("_trials_seen_"))

    def _attributes(self, emission: Multinomial) -> dict[str, Any]:
        return {"emissionprob_": emission.probabilities}

    def _measure(self, sequences: Sequences, frames: Callable[[], Floats]) -> None:
        totals = np.unique(np.nansum(frames(), axis=1))
        self._trials_seen_ = int(totals[0]) if len(totals) == 1 else None

    def _placeholders(self, frames: Floats) -> dict[str, Any]:
        return {"emissionprob_": normalised(np.ones((self.n_components, frames.shape[1])))}
