"""The values that data and parameters may take."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmark.arrays import Bools, Floats


@dataclass(frozen=True)
class Range:
    """Numbers between `low` and `high`, which belong to it if it `is_closed`."""

    description: str
    low: float = -math.inf
    high: float = math.inf
    is_closed: bool = False
    is_whole: bool = False

    def excludes(self, values: Floats) -> Bools:
        """NaN, which is a missing value, is not excluded."""
        low, high = self.low, self.high
        wrong = (values < low) | (values > high) if self.is_closed else (values <= low) | (values >= high)
        return np.asarray(wrong | np.isinf(values) | (self.is_whole and values > np.floor(values)))


FINITE = Range("finite")
ABOVE_ZERO = Range("above 0", 0)
FROM_ZERO = Range("at least 0", 0, is_closed=True)
ZERO_TO_ONE = Range("from 0 to 1", 0, 1, is_closed=True)
COUNTS = Range("a whole number from 0 up", 0, is_closed=True, is_whole=True)

Map = Callable[[Floats], Floats]
Line = Literal["plain", "log", "log1p", "root", "inverse root", "arcsine"]
LINES: dict[Line, tuple[Map, Map]] = {
    "plain": (np.asarray, np.asarray),
    "log": (np.log, lambda line: np.exp(np.minimum(line, 700))),
    "log1p": (np.log1p, lambda line: np.expm1(line.clip(0, 700))),
    "root": (np.sqrt, np.square),
    "inverse root": (lambda values: values**-0.5, lambda line: 1 / (line**2 + 1e-300)),
    "arcsine": (lambda values: np.arcsin(np.sqrt(values)), lambda line: np.sin(line) ** 2),
}


@dataclass(frozen=True)
class Domain:
    """What a parameter may be. Training keeps it from `least` to `most`, in the data's units if it `has_units`.

    `line` names the scale on which EM's steps are about even. A density's width goes as the
    parameter to its `power`, if it has one, and so the density is a spike at one of those limits.
    """

    range: Range
    line: Line = "plain"
    least: float = -math.inf
    most: float = math.inf
    has_units: bool = False
    power: float = 0.0
    sums_to_one: bool = False  # along the last axis


REAL = Domain(FINITE)
LEVEL = Domain(FINITE, has_units=True)
WIDTH = Domain(ABOVE_ZERO, "log", 1e-8, has_units=True, power=1)
AMOUNT = Domain(ABOVE_ZERO, "log", 1e-300)
RATE = Domain(FROM_ZERO, "root", 1e-12)
PROBABILITY = Domain(ZERO_TO_ONE, "arcsine", 1e-12, 1 - 1e-12)
SHARES = Domain(ZERO_TO_ONE, "root", 0, 1, sums_to_one=True)
# Past these upper limits, the densities' constants lose their digits.
SHAPE = Domain(ABOVE_ZERO, "log", 1e-4, 1e8, power=-0.5)
CONCENTRATION = Domain(FROM_ZERO, "log1p", 1e-8, 1e8, power=-0.5)
FREEDOM = Domain(ABOVE_ZERO, "inverse root", 0.5, 1e4)
SIZE = Domain(ABOVE_ZERO, "inverse root", 1e-4, 1e6)
