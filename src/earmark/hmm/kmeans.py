"""k-means, for codebooks and first guesses. scikit-learn's would add a second to every start-up."""

import numpy as np

from earmark.arrays import Array, Ints, for_kernels
from earmark.hmm.kernels import clusters, scratch

_SEEDING_POINTS_PER_CENTRE = 200
_SETTLED = 1e-3  # stop when a round gains less than this share of the distortion


def nearest(points: Array, centres: Array) -> Ints:
    """The index of each point's nearest centre."""
    return _assign(for_kernels(points), for_kernels(centres))[0]


def kmeans(points: Array, count: int, rng: np.random.Generator, tries: int = 1, rounds: int = 50) -> Array:
    """`count` centres: the best of `tries` runs of Lloyd's algorithm from k-means++ seeds."""
    points = for_kernels(points)
    runs = [_lloyd(points, _seeds(points, count, rng), rounds) for _ in range(tries)]
    return runs[_clearly_least([distortion for distortion, _ in runs])][1]


def _assign(points: Array, centres: Array) -> tuple[Ints, Array]:
    labels, distances = np.empty(len(points), np.int64), np.empty(len(points))
    clusters.assign(points, centres, scratch.tiles(points.shape[1] + 2), labels, distances)
    return labels, distances


def _seeds(points: Array, count: int, rng: np.random.Generator) -> Array:
    if len(points) > _SEEDING_POINTS_PER_CENTRE * count:
        points = points[rng.integers(len(points), size=_SEEDING_POINTS_PER_CENTRE * count)]
    chosen = [rng.integers(len(points))]
    distances = _assign(points, points[chosen])[1]
    for _ in range(1, count):
        # Draw a few candidates in proportion to their squared distance, and keep the most useful.
        reach = distances.cumsum()
        candidates = np.searchsorted(reach, rng.random(3) * reach[-1])
        outcomes = [np.minimum(distances, _assign(points, points[[index]])[1]) for index in candidates]
        best = _clearly_least([outcome.sum() for outcome in outcomes])
        chosen.append(candidates[best])
        distances = outcomes[best]
    return points[chosen]


def _clearly_least(costs: list[float]) -> int:
    """The first of the lowest costs. Rounding must not decide between equals, or new units would change the fit."""
    return int(np.argmax(np.array(costs) <= min(costs) * (1 + 1e-5)))


def _lloyd(points: Array, centres: Array, rounds: int) -> tuple[float, Array]:
    previous = np.inf
    for _ in range(rounds):
        labels, distances = _assign(points, centres)
        sums, sizes = np.zeros_like(centres), np.bincount(labels, minlength=len(centres))[:, None]
        clusters.add_up(points, labels, sums)
        centres = np.divide(sums, sizes, out=centres.copy(), where=sizes > 0)
        distortion = float(distances.sum())
        if distortion >= previous * (1 - _SETTLED):
            break
        previous = distortion
    return distortion, centres
