"""A layer's weights, which may be stored in eight bits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from earmark.arrays import Array, Singles
from earmark.compiler import kernel
from earmark.speech.stored import Stored
from earmark.traceable import primitive

_FEW_ROWS = 6  # up to here, BLAS takes longer to pack a matrix than to multiply by it


@kernel
def _multiply(rows: Singles, codes: Array, scales: Singles, out: Singles) -> None:
    """Two rows at a time share the widening of the codes, and four inputs at a time share the writing of `out`.

    So the inputs must be a multiple of four, and `out` needs a row to spare.
    """
    for row in range(0, len(rows), 2):
        one, two, first, second = rows[row], rows[min(row + 1, len(rows) - 1)], out[row], out[row + 1]
        for j in range(len(scales)):
            first[j] = second[j] = 0
        for i in range(0, len(codes), 4):
            a, b, c, d, e, f, g, h = (
                one[i],
                one[i + 1],
                one[i + 2],
                one[i + 3],
                two[i],
                two[i + 1],
                two[i + 2],
                two[i + 3],
            )
            for j in range(len(scales)):
                w, x = np.float32(codes[i, j]), np.float32(codes[i + 1, j])
                y, z = np.float32(codes[i + 2, j]), np.float32(codes[i + 3, j])
                first[j] += (a * w + b * x) + (c * y + d * z)
                second[j] += (e * w + f * x) + (g * y + h * z)
        for j in range(len(scales)):
            first[j] *= scales[j]
            second[j] *= scales[j]


@dataclass(frozen=True, eq=False)
class Matrix:
    """`codes` is (inputs, outputs), in eight bits or as floats, and `scales` has a factor for each output."""

    codes: Array
    scales: Singles

    @staticmethod
    def exact(weights: Array) -> Matrix:
        return Matrix(np.ascontiguousarray(weights, np.float32), np.ones(weights.shape[1], np.float32))

    @staticmethod
    def quantised(weights: Array) -> Matrix:
        scales = (abs(weights).max(axis=0, initial=1e-9) / 127).astype(np.float32)
        return Matrix(np.ascontiguousarray(np.rint(weights / scales), np.int8), scales)

    @cached_property
    def _weights(self) -> Singles:
        return np.asarray(self.codes * self.scales, np.float32)

    @primitive
    def __call__(self, rows: Singles) -> Singles:
        if len(rows) > _FEW_ROWS or len(self.codes) % 4:
            return rows @ self._weights
        _multiply(rows, self.codes, self.scales, out := np.empty((len(rows) + 1, len(self.scales)), np.float32))
        return out[:-1]

    def stored(self) -> dict[str, Any]:
        return {"codes": self.codes, "scales": self.scales}

    @staticmethod
    def restore(stored: Stored, inputs: int, outputs: int) -> Matrix:
        codes = stored["codes"]
        if codes.dtype != np.int8 or codes.shape != (inputs, outputs):  # or every value is sound
            codes = stored.numbers("codes", (inputs, outputs), largest=1000)
        return Matrix(np.ascontiguousarray(codes), stored.numbers("scales", (outputs,), largest=1))
