"""Transition probabilities that are held at given values, or tied to each other."""

from typing import Any

import numpy as np

from earmark.arrays import Floats
from earmark.checks import SUM_TOLERANCE, place
from earmark.hmm.domains import PROBABILITY
from earmark.hmm.given import parsed
from earmark.hmm.ties import HELD

_NAME = "transmat_constraints"


class Constraints:
    """`given` is a matrix whose entries are None for an estimate, a number to hold, or a word that ties entries."""

    def __init__(self, given: Any, states: int) -> None:
        values, self.ties = parsed(_NAME, given, (states, states), PROBABILITY, ties_anywhere=True)
        self.is_free, self.held = self.ties.numbers != HELD, np.nan_to_num(values)
        self._left = 1 - self.held.sum(axis=1, keepdims=True)
        if (
            wrong := np.where(self.is_free.any(axis=1), -self._left[:, 0], abs(self._left[:, 0])) > SUM_TOLERANCE
        ).any():
            raise ValueError(f"{place(_NAME, wrong)} cannot sum to 1.")
        # Rows that are the same but for their order can be estimated together, by pooling their counts.
        rows = [
            (sorted(row[row != HELD]), round(left, 9))
            for row, left in zip(self.ties.numbers, self._left[:, 0], strict=True)
        ]
        for number, row in enumerate(rows):
            if any(other != row and set(other[0]) & set(row[0]) for other in rows):
                raise ValueError(
                    f"{_NAME}[{number}] is tied to another row, so give the same words in both, for every free entry."
                )

    def imposed(self, matrix: Floats) -> Floats:
        """The nearest matrix that keeps to the constraints."""
        sums = (free := self.ties.mean(matrix)).sum(axis=1, keepdims=True)
        return np.asarray(self.held + free * np.maximum(self._left, 0) / np.where(sums > 0, sums, 1))
