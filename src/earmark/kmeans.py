"""k-means, for codebooks and first guesses. scikit-learn's would add a second to every start-up."""

import math

import numpy as np

from earmark.arrays import Array, Floats, Ints, for_kernels
from earmark.compiler import kernel
from earmark.simd.lanes import TILE, load_tile, peek, splat_tile, store, where
from earmark.simd.scratch import tiles, transpose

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


def in_order(points: Array) -> Array:
    """Sorted by value, for clusters that do not depend on the order in which the points came."""
    return points[np.lexsort(points.T[:3])]


def sums_by_label(points: Array, labels: Ints, count: int) -> Floats:
    """For each label from 0 to `count` - 1, the sum of the points that have it."""
    _add_up(np.ascontiguousarray(points), labels, sums := np.zeros((count, points.shape[1])))
    return sums


def _assign(points: Array, centres: Array) -> tuple[Ints, Array]:
    labels, distances = np.empty(len(points), np.int64), np.empty(len(points))
    _assign_tiles(points, centres, tiles(points.shape[1] + 2), labels, distances)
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
        sums, sizes = sums_by_label(points, labels, len(centres)), np.bincount(labels, minlength=len(centres))[:, None]
        centres = np.divide(sums, sizes, out=centres.copy(), where=sizes > 0)
        distortion = float(distances.sum())
        if distortion >= previous * (1 - _SETTLED):
            break
        previous = distortion
    return distortion, centres


@kernel
def _assign_tiles(points: Floats, centres: Floats, work: Floats, labels: Ints, distances: Floats) -> None:
    """Each point's nearest centre and its squared distance. `work` has two tiles more than there are features."""
    features = points.shape[1]
    for first in range(0, len(points), TILE):
        count = min(TILE, len(points) - first)
        transpose(points, first, count, work)
        least, label = splat_tile(math.inf), splat_tile(0.0)
        for centre in range(len(centres)):
            distance = splat_tile(0.0)
            for d in range(features):
                difference = load_tile(work, d * TILE) - peek(centres, centre * features + d)
                distance += difference * difference
            label = where(distance < least, float(centre), label)
            least = where(distance < least, distance, least)
        store(work, features * TILE, label)
        store(work, (features + 1) * TILE, least)
        for t in range(count):
            labels[first + t] = peek(work, features * TILE + t)
            distances[first + t] = peek(work, (features + 1) * TILE + t)


@kernel
def _add_up(points: Array, labels: Ints, sums: Floats) -> None:
    """Add each point to the row of `sums` that its label names."""
    for t in range(len(points)):
        row = sums[labels[t]]
        for d in range(points.shape[1]):
            row[d] += points[t, d]
