"""Which entries of a parameter are held or share one value, and estimates that respect that."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, Ints
from earmark.hmm.kernels.tables import NEGLIGIBLE_COUNT

HELD = -1
_RIDGE = 1e-10  # for regressors that repeat each other. It shortens a step, and does not move the optimum
_LONGEST_STEP = 3.0  # in logits or logarithms


class Ties:
    """`numbers` has the parameter's shape. Entries with the same number are tied, and those with `HELD` stay."""

    def __init__(self, numbers: ArrayLike) -> None:
        given = np.asarray(numbers, np.int64)
        distinct = np.unique(given[given != HELD])
        self.numbers: Ints = np.where(given == HELD, HELD, np.searchsorted(distinct, given))
        self.count, self.is_free = len(distinct), len(distinct) == given.size

    @staticmethod
    def free(where: ArrayLike) -> "Ties":
        """Nothing is tied, and an entry is held unless `where` is true."""
        ties, is_free = object.__new__(Ties), np.asarray(where, np.bool_)  # these numbers need no tidying
        ties.numbers, ties.count = is_free.cumsum().reshape(is_free.shape) * is_free - 1, int(np.count_nonzero(is_free))
        ties.is_free = ties.count == is_free.size
        return ties

    @staticmethod
    def joined(*parts: "Ties") -> "Ties":
        """Side by side along the last axis."""
        firsts = np.cumsum([0, *(part.count for part in parts)])
        shifted = [np.where(part.numbers < 0, HELD, part.numbers + n) for part, n in zip(parts, firsts, strict=False)]
        return Ties(np.concatenate(shifted, axis=-1))

    def reshaped(self, *shape: int) -> "Ties":
        return Ties(self.numbers.reshape(shape))

    def total(self, values: Floats) -> Floats:
        """For each entry, the sum over those that it is tied to; 0 if it is held."""
        return values if self.is_free else np.append(self._sums(values), 0)[self.numbers]

    def ratio(self, top: Floats, bottom: Floats, otherwise: Floats | float = 0.0) -> Floats:
        """`top / bottom`, pooled over tied entries. One that is held, or has no data, gets `otherwise`."""
        bottom = self.total(bottom)
        return np.where(bottom > NEGLIGIBLE_COUNT, self.total(top) / np.maximum(bottom, NEGLIGIBLE_COUNT), otherwise)

    def newton_step(self, gradient: Floats, information: Floats, units: Floats | None = None) -> Floats:
        """For blocks of parameters that only ties connect: (blocks, size), and (blocks, size, size).

        Given the `units` in which a step of 1 is large, it is damped as Levenberg proposed, and stays short.
        """
        if units is not None:
            damping = np.sqrt(np.vecdot(scaled := gradient * units, scaled)) / _LONGEST_STEP
            information = information + damping[:, None, None] * np.diag(units**-2.0)
        if self.is_free:
            return _solved(information, gradient)
        size = self.count + 1
        pooled = np.bincount(self._pairs, information.ravel(), size**2).reshape(size, size)[1:, 1:]
        return np.append(_solved(pooled, self._sums(gradient)), 0)[self.numbers]

    def _sums(self, values: Floats) -> Floats:
        return np.bincount(self.numbers.ravel() + 1, values.ravel(), self.count + 1)[1:]

    @cached_property
    def _pairs(self) -> Ints:
        return ((self.numbers[:, :, None] + 1) * (self.count + 1) + self.numbers[:, None, :] + 1).ravel()


def _solved(information: Floats, gradient: Floats) -> Floats:
    """With unit diagonals, so that the parameters' units do not matter. One that has no data stays."""
    diagonal = np.diagonal(information, axis1=-2, axis2=-1)
    scales = (diagonal > NEGLIGIBLE_COUNT) / np.sqrt(np.maximum(diagonal, NEGLIGIBLE_COUNT))
    balanced = information * scales[..., None] * scales[..., None, :] + _RIDGE * np.eye(diagonal.shape[-1])
    return np.asarray(scales * np.linalg.solve(balanced, (scales * gradient)[..., None])[..., 0])
