"""The categorical family."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from earmark.arrays import Array, Floats, Ints, logarithm, normalised
from earmark.hmm.domains import SHARES, Domain
from earmark.hmm.emissions.categorical import Symbols
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.base import Family, Given, Sums
from earmark.hmm.parameter import Labels
from earmark.hmm.probabilities import softened
from earmark.kmeans import sums_by_label

_MOST_COUNTED = 10_000_000
_BLUR = 0.4  # of a first guess: the weight of the overall frequencies, against 1 for a state's own


@dataclass(frozen=True, eq=False, repr=False)
class Categorical(Family):
    """One of a few categories, which may be text or numbers.

    Parameters
    ----------
    categories
        A list of them, or a count for the numbers from 0. With None, they are those in the data.
    probabilities
        Shape (states, categories). A state's row is held or tied as a whole.

    {rules}
    """

    categories: Sequence[Hashable] | int | None = None
    probabilities: Given = None

    @property
    def listed(self) -> list[Hashable] | None:
        """The categories, whose places in this list are what frames hold."""
        if self.categories is None:
            return list(range(np.shape(self.probabilities)[-1])) if np.ndim(self.probabilities) else None
        if isinstance(given := self.categories, int | np.integer) and given > _MOST_COUNTED:
            raise ValueError(f"categories is {given}, and may be at most {_MOST_COUNTED:,}.")
        listed = list[Hashable](range(given) if isinstance(given, int | np.integer) else given)
        if not listed or len(set(listed)) < len(listed):
            raise ValueError(f"categories must name each category once, but is {self.categories!r}.")
        return listed

    def _layout(self, columns: Sequence[Hashable]) -> dict[str, tuple[Domain, Labels]]:
        if (listed := self.listed) is None:
            raise ValueError("Categorical needs its categories here, or their number, as in Categorical(20).")
        return {"probabilities": (SHARES, (listed,))}

    def log_density(self, x: Floats, design: Floats) -> Floats:
        return logarithm(self.probabilities).take(x.astype(np.int64), axis=1)

    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        return Sums((sums_by_label(occupancy.T, x.astype(np.int64), self.probabilities.shape[1]).T,))

    def estimates(self, sums: Sums) -> dict[str, Floats]:
        frames = sums[0].sum(axis=1).repeat(sums[0].shape[1])
        return {"probabilities": self._ties["probabilities"].ratio(sums[0], frames, self.probabilities)}

    def guessed(self, x: Floats, design: Floats, occupancy: Floats) -> Self:
        """Labels that follow from the categories would rule the other categories out, so they are blurred."""
        counts = self.statistics(x, design, occupancy)[0]
        return self.updated(Sums((normalised(counts + 1e-9) + _BLUR * normalised(counts.sum(axis=0) + 1),)))

    def softened(self) -> Self:
        return self.moved_to({"probabilities": softened(self.probabilities)})

    def _broad(self, x: Floats) -> Mapping[str, Any]:
        return {"probabilities": 1 / self.probabilities.shape[1]}

    def points(self, x: Floats, design: Floats) -> Floats:
        return Symbols(self.probabilities).points(np.floor(x)[:, None]).T

    def sort_keys(self) -> Floats:
        return Symbols(self.probabilities).sort_keys()

    def draw(self, states: Ints, design: Floats, rng: np.random.Generator) -> Array:
        return Symbols(self.probabilities).sample(states, rng)[:, 0]

    def marginals(self, design: Floats) -> list[Marginal]:
        return Symbols(self.probabilities).marginals(design.T)
