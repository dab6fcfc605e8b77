"""`CategoricalHMM`."""

from collections.abc import Callable
from typing import Any, ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.emissions import Categorical
from earmark.hmm.emissions.categorical import checked_symbols
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.settings import Extras, Seed
from earmark.hmm.model import locating_errors
from earmark.hmm.probabilities import checked_rows, normalised
from earmark.hmm.sequences import Sequences
from earmark.hmm.starting import Sample, windows_of

MOST_INFERRED_SYMBOLS = 10_000_000  # past this, the data are identifiers rather than symbols numbered from 0


def count_symbols(sequences: Sequences, limit: int = MOST_INFERRED_SYMBOLS) -> int:
    """One more than the highest symbol."""
    highest = 0
    for window in windows_of(sequences):
        with locating_errors(window):
            symbols = checked_symbols(window.frames(), limit)
        highest = symbols.max(where=symbols < limit, initial=highest)
    return int(highest) + 1


class CategoricalHMM(BaseHMM):
    """States that emit symbols numbered from 0, with the probabilities `emissionprob_[state, symbol]`."""

    emissionprob_: Floats
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"e": "emissionprob_"}

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        *,
        emissionprob_prior: ArrayLike = 1.0,
        n_features: int | None = None,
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

    @property
    def n_features(self) -> int | None:
        """The number of symbols: as given, or else as fitted."""
        given: int | None = vars(self)["n_features"]
        return np.shape(self.emissionprob_)[-1] if given is None and hasattr(self, "emissionprob_") else given

    @n_features.setter
    def n_features(self, count: int | None) -> None:
        vars(self)["n_features"] = count

    def _columns(self) -> int:
        return 1

    def _emission(self) -> Categorical:
        table = checked_rows("emissionprob_", self.emissionprob_, (self.n_components, self.n_features))
        return Categorical(table, self._prior("emissionprob_prior", table.shape, 1.0) - 1)

    def _attributes(self, emission: Categorical) -> dict[str, Any]:
        return {"emissionprob_": emission.probabilities}

    def _measure(self, sequences: Sequences, sample: Callable[[], Sample]) -> None:
        if not hasattr(self, "emissionprob_"):
            given = None if self.n_features is None else self._whole_number("n_features", 1)
            self._symbols = max(count_symbols(sequences, given or MOST_INFERRED_SYMBOLS), given or 0)

    def _guess(self, sample: Sample, rng: np.random.Generator, thorough: bool) -> dict[str, Any]:
        # Random rows about the symbols' overall frequencies, worth one frame against each hinted one.
        symbols, hinted = sample.frames[:, 0].astype(np.int64), sample.hints >= 0
        overall = np.bincount(symbols, minlength=self._symbols) + 1
        counts = normalised(overall * (0.05 + rng.exponential(size=(self.n_components, self._symbols))))
        np.add.at(counts, (sample.hints[hinted], symbols[hinted]), 1)
        return {"emissionprob_": normalised(counts)}
