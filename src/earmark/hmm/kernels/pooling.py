"""Estimates for tied parameters. `numbers` gives each entry's free parameter, or -1 if it is held."""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel
from earmark.hmm.kernels.tables import NEGLIGIBLE_COUNT

_RIDGE = 1e-10  # for regressors that repeat each other. It shortens a step, and does not move the optimum
_LONGEST_STEP = 3.0  # in logits or logarithms


@kernel
def ratios(numbers: Ints, tops: Floats, bottoms: Floats, sums: Floats, out: Floats) -> None:
    """Write the pooled ratios of the entries that are free and have data. `sums` is (free, 2) of zeros."""
    for at in range(len(numbers)):
        if numbers[at] >= 0:
            sums[numbers[at], 0] += tops[at]
            sums[numbers[at], 1] += bottoms[at]
    for at in range(len(numbers)):
        if numbers[at] >= 0 and sums[numbers[at], 1] > NEGLIGIBLE_COUNT:
            out[at] = sums[numbers[at], 0] / sums[numbers[at], 1]


@inline
def _solve(system: Floats) -> None:
    """Gauss's elimination of a positive-definite system. The last column becomes the solution.

    It skips zeros, so separate blocks cost no more than they would by themselves.
    """
    size = len(system)
    for pivot in range(size):
        if system[pivot, pivot] > NEGLIGIBLE_COUNT:
            for row in range(pivot + 1, size):
                if system[pivot, row]:
                    factor = system[pivot, row] / system[pivot, pivot]
                    for column in range(row, size + 1):
                        system[row, column] -= factor * system[pivot, column]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            system[row, size] -= system[row, column] * system[column, size]
        system[row, size] = system[row, size] / system[row, row] if system[row, row] > NEGLIGIBLE_COUNT else 0.0


@kernel
def newton_step(
    numbers: Ints, gradient: Floats, information: Floats, units: Floats, system: Floats, out: Floats
) -> None:
    """As `Ties.newton_step`. `system` is (free, free + 1) of zeros, and `units` may be empty."""
    blocks, size = gradient.shape
    for block in range(blocks):
        squares = 0.0
        for i in range(len(units)):
            squares += (gradient[block, i] * units[i]) ** 2 if numbers[block, i] >= 0 else 0.0
        for i in range(size):
            row = numbers[block, i]
            if row >= 0:
                damping = math.sqrt(squares) / _LONGEST_STEP / units[i] ** 2 if len(units) else 0.0
                system[row, row] += damping + _RIDGE * information[block, i, i]
                system[row, len(system)] += gradient[block, i]
                for j in range(size):
                    if numbers[block, j] >= 0:
                        system[row, numbers[block, j]] += information[block, i, j]
    _solve(system)
    for block in range(blocks):
        for i in range(size):
            out[block, i] = system[numbers[block, i], len(system)] if numbers[block, i] >= 0 else 0.0
