"""`CategoricalHMM`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats, normalised
from earmark.checks import checked_rows
from earmark.hmm.emissions import Symbols
from earmark.hmm.emissions.categorical import checked_symbols
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.parameters import FeatureCount
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.estimators.settings import Seed

MOST_INFERRED_SYMBOLS = 10_000_000  # past this, the data are identifiers rather than symbols numbered from 0


def count_symbols(sequences: Sequences, limit: int = MOST_INFERRED_SYMBOLS) -> int:
    """One more than the highest symbol."""
    highest = 0
    for window in sequences.windows():
        with window.locating_errors():
            symbols = checked_symbols(window.frames(), limit)
        highest = int(symbols.max(where=symbols < limit, initial=highest))
    return highest + 1


@dataclass(eq=False, repr=False)
class CategoricalHMM(BaseHMM):
    """States that each emit a symbol: a number from 0, a string, or a category.

    Parameters
    ----------
    emissionprob_prior
        A Dirichlet prior, where 1 is none.
    n_features
        The number of symbols, if the data may not show them all.
    {shared}

    Attributes
    ----------
    emissionprob_
        Shape (states, symbols).
    symbols_
        The string or category of each column of `emissionprob_`, if the symbols are not numbers. It may be set.
    """

    n_components: int = 1
    startprob_prior: ArrayLike | None = None
    transmat_prior: ArrayLike = 1.0
    _: KW_ONLY
    emissionprob_prior: ArrayLike = 1.0
    n_features: FeatureCount = FeatureCount()  # noqa: RUF009
    algorithm: str = "viterbi"
    random_state: Seed = None
    n_iter: int | None = None
    tol: float | None = None
    verbose: bool = False
    params: str = "ste"
    init_params: str | None = None
    implementation: str = "log"

    emissionprob_: Floats = field(init=False)
    symbols_: Array = field(init=False)
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"e": "emissionprob_"}
    _ANCHOR = "emissionprob_"

    def _feature_count(self) -> int | None:
        given: int | None = vars(self).get("n_features")
        return self._last_axis("emissionprob_") if given is None else given

    def _reader(self) -> Reader:
        reader, named = super()._reader(), list(vars(self).get("symbols_", ()))
        reader.symbols = {symbol: number for number, symbol in enumerate(named)}
        if named and (len(reader.symbols) != len(named) or self.n_features not in (None, len(named))):
            raise ValueError(f"symbols_ must name each of the {self.n_features or len(named)} symbols once.")
        return reader

    def _as_given(self, drawn: Array, known: Floats) -> Array:
        return np.asarray(np.fromiter(self.symbols_, object)[drawn]) if "symbols_" in vars(self) else drawn

    def _columns(self) -> int:
        return 1

    def _emission(self) -> Symbols:
        table = checked_rows("emissionprob_", self.emissionprob_, (self.n_components, self.n_features))
        return Symbols(table, self._prior("emissionprob_prior", table.shape, 1.0) - 1)

    def _attributes(self, emission: Symbols) -> dict[str, Any]:
        return {"emissionprob_": emission.probabilities}

    def _measure(self, sequences: Sequences, frames: Callable[[], Floats]) -> None:
        if not hasattr(self, "emissionprob_"):
            given = (
                len(vars(self).get("symbols_", ())) if self.n_features is None else self._whole_number("n_features", 1)
            )
            self._symbol_count_ = max(count_symbols(sequences, given or MOST_INFERRED_SYMBOLS), given)

    def _placeholders(self, frames: Floats) -> dict[str, Any]:
        return {"emissionprob_": normalised(np.ones((self.n_components, self._symbol_count_)))}
