"""Estimates with their uncertainty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from earmark.arrays import Floats, Ints

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, style: str) -> str:
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"


def mean_of(values: Floats) -> Estimate:
    """With Student's t interval."""
    reach = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(float(values.mean()), float(values.mean() - reach), float(values.mean() + reach))


def resampling_weights(groups: Ints, seed: int) -> Floats:
    """(1 + resamples, items): how often each item is drawn when whole groups are. The first row is all ones."""
    _, numbers = np.unique(groups, return_inverse=True)
    count = numbers.max() + 1
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), draws])[:, numbers]


def from_resamples(values: Floats, comparisons: int = 1) -> Estimate:
    """From a statistic under `resampling_weights`. The interval widens if it was the best of several `comparisons`."""
    if not len(usable := values[1:][np.isfinite(values[1:])]):
        return Estimate(np.nan, np.nan, np.nan)
    low, high = np.quantile(usable, [0.025 / comparisons, 1 - 0.025 / comparisons])
    return Estimate(float(values[0]), float(low), float(high))
