"""Which entries of a parameter are held or share one value, and estimates that respect that."""

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, Ints, for_kernels
from earmark.hmm.kernels import pooling

HELD = -1
_UNDAMPED = np.empty(0)


class Ties:
    """`numbers` has the parameter's shape. Entries with the same number are tied, and those with `HELD` stay."""

    def __init__(self, numbers: ArrayLike) -> None:
        given = for_kernels(numbers, np.int64)
        distinct = np.unique(given[given != HELD])
        self.numbers: Ints = np.where(given == HELD, HELD, np.searchsorted(distinct, given))
        self.count, self.is_free = len(distinct), len(distinct) == given.size

    @staticmethod
    def free(where: ArrayLike) -> Ties:
        """Nothing is tied, and an entry is held unless `where` is true."""
        ties, is_free = object.__new__(Ties), for_kernels(where, np.bool_)  # these numbers need no tidying
        ties.numbers, ties.count = is_free.cumsum().reshape(is_free.shape) * is_free - 1, int(np.count_nonzero(is_free))
        ties.is_free = ties.count == is_free.size
        return ties

    @staticmethod
    def joined(*parts: Ties) -> Ties:
        """Side by side along the last axis."""
        firsts = np.cumsum([0, *(part.count for part in parts)])
        shifted = [np.where(part.numbers < 0, HELD, part.numbers + n) for part, n in zip(parts, firsts, strict=False)]
        return Ties(np.concatenate(shifted, axis=-1))

    def reshaped(self, *shape: int) -> Ties:
        return Ties(self.numbers.reshape(shape))

    def ratio(self, top: Floats, bottom: Floats, otherwise: Floats | None = None) -> Floats:
        """`top / bottom`, pooled over tied entries. One that is held, or has no data, gets `otherwise`, or 0."""
        found = np.zeros(self.numbers.shape) if otherwise is None else otherwise.copy()
        pooling.ratios(self.numbers.ravel(), top.ravel(), bottom.ravel(), np.zeros((self.count, 2)), found.ravel())
        return found

    def mean(self, values: Floats) -> Floats:
        """Each entry's, over those that it is tied to; 0 if it is held."""
        return self.ratio(values, np.ones(values.shape))

    def newton_step(self, gradient: Floats, information: Floats, units: Floats = _UNDAMPED) -> Floats:
        """For blocks of parameters that only ties connect: (blocks, size), and (blocks, size, size).

        Given the `units` in which a step of 1 is large, it is damped as Levenberg proposed, and stays short.
        """
        system, step = np.zeros((self.count, self.count + 1)), np.empty(gradient.shape)
        pooling.newton_step(self.numbers, for_kernels(gradient), for_kernels(information), units, system, step)
        return step
