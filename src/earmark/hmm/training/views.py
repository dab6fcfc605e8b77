"""Unlike ways to see a sample's frames as points. Clustering each gives a different first labelling."""

from functools import cached_property

import numpy as np

from earmark.arrays import Floats, Ints, normalised
from earmark.kmeans import kmeans, nearest

_CELLS_PER_STATE, _FEWEST_CELLS, _MOST_CELLS = 3, 12, 48


class Views:
    """`points` are the frames in order, as their emission family measures them."""

    def __init__(self, points: Floats, states: int, rng: np.random.Generator) -> None:
        self._points, self._states, self._rng = points, states, rng

    def __getitem__(self, number: int) -> Floats:
        """The likeliest to help come first. They repeat, with other random choices."""
        views = self.level, self.context, self.regime, self.spread, self.random, self.neighbours, self.regime
        return views[number % len(views)]()

    def any(self) -> Floats:
        return self.level() if self._rng.random() < 0.5 else self[int(self._rng.integers(1, 7))]

    def level(self) -> Floats:
        return self._points

    def context(self) -> Floats:
        """What tends to come before and after frames like this one."""
        count = int(self._cells.max()) + 1
        pairs = np.bincount(self._cells[:-1] * count + self._cells[1:], minlength=count**2).reshape(count, count) + 0.5
        return np.asarray(np.sqrt(np.hstack([normalised(pairs), normalised(pairs.T)]))[self._cells])

    def regime(self) -> Floats:
        """The mean level and spread of the frames nearby."""
        return self._smoothed(np.hstack([self._points, abs(self._points - self._points.mean(axis=0))]))

    def spread(self) -> Floats:
        """How far the frames nearby lie from the mean."""
        distances = self._smoothed(np.linalg.norm(self._points - self._points.mean(axis=0), axis=1, keepdims=True))
        return np.asarray(np.log(distances + distances.mean() / 10 + 1e-300))

    def neighbours(self) -> Floats:
        """Each frame beside the one before or after it."""
        return np.hstack([self._points, np.roll(self._points, self._rng.choice([-1, 1]), axis=0)])

    def random(self) -> Floats:
        return self._rng.standard_normal((self._cells.max() + 1, 2))[self._cells]

    @cached_property
    def _cells(self) -> Ints:
        count = min(max(_CELLS_PER_STATE * self._states, _FEWEST_CELLS), _MOST_CELLS)
        return nearest(self._points, kmeans(self._points, count, self._rng, rounds=3))

    def _smoothed(self, values: Floats) -> Floats:
        """Means over a window of random length."""
        reach = int(np.exp(self._rng.uniform(0, np.log(1 + min(len(values) / 30, 25)))))
        return moving_mean(values, reach)


def moving_mean(rows: Floats, reach: int) -> Floats:
    """Over `reach` rows on each side."""
    sums, places = np.vstack([rows[:1] * 0, rows.cumsum(axis=0)]), np.arange(len(rows))
    firsts, stops = np.maximum(places - reach, 0), np.minimum(places + reach + 1, len(rows))
    return np.asarray((sums[stops] - sums[firsts]) / (stops - firsts)[:, None])
