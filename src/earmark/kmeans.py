"""k-means, for codebooks and first guesses. scikit-learn's would add a second to every start-up."""

import math

import numpy as np

from earmark.arrays import Array, Floats, Ints, for_kernels
from earmark.compiler import kernel, vector_kernel
from earmark.simd.lanes import TILE, WIDTH, minimum, splat_tile, where
from earmark.simd.memory import load_tile, numbers, peek, poke, store, vectors
from earmark.simd.scratch import read_columns

Work = tuple[Floats, Ints, Floats]  # what `_assign` writes to
_SEEDING_POINTS_PER_CENTRE, _CANDIDATES = 200, 3
_CLEARLY = 1 + 1e-5  # rounding must not decide between equal costs, or new units would change the fit
_SETTLED = 1e-3  # stop when a round gains less than this share of the distortion


def nearest(points: Array, centres: Array) -> Ints:
    """The index of each point's nearest centre."""
    labels = np.empty(len(points), np.int64)
    _assign(for_kernels(points), for_kernels(centres), _tiles_for(points), labels, np.empty(len(points)))
    return labels


def kmeans(points: Array, count: int, rng: np.random.Generator, tries: int = 1, rounds: int = 50) -> Array:
    """`count` centres: the best of `tries` runs of Lloyd's algorithm from k-means++ seeds."""
    points, most, runs = for_kernels(points), _SEEDING_POINTS_PER_CENTRE * count, []
    work = _tiles_for(points), np.empty(len(points), np.int64), np.empty(len(points))
    for _ in range(tries):
        some = points[rng.integers(len(points), size=most)] if len(points) > most else points
        centres = some[[rng.integers(len(some))] * count]
        _seed(some, rng.random((count - 1, _CANDIDATES)), work, np.empty((2, len(some))), centres)
        runs.append((_lloyd(points, rounds, work, np.empty((count, points.shape[1] + 1)), centres), centres))
    least = min(distortion for distortion, _ in runs)
    return next(centres for distortion, centres in runs if not distortion > least * _CLEARLY)


def in_order(points: Array) -> Array:
    """Sorted by value, for clusters that do not depend on the order in which the points came."""
    return points[np.lexsort(points.T[:3])]


def sums_by_label(points: Array, labels: Ints, count: int) -> Floats:
    """For each label from 0 to `count` - 1, the sum of the points that have it."""
    _add_up(np.ascontiguousarray(points), labels, sums := np.zeros((count, points.shape[1])))
    return sums


def _tiles_for(points: Array) -> Floats:
    return np.empty((points.shape[1] + 2) * TILE + WIDTH)


@vector_kernel
def _seed(points: Floats, uniforms: Floats, work: Work, nearest: Floats, centres: Floats) -> None:
    """After the first, each centre is the most useful of a few candidates, drawn in proportion to squared distance.

    `nearest` has room for each point's distance from the centres so far, and for that with the best candidate.
    """
    scratch, labels, distances = work
    _assign(points, centres[:1], scratch, labels, nearest[0])
    for number in range(1, len(centres)):
        total, least = 0.0, math.inf
        for t in range(len(points)):
            total += nearest[0, t]
        for uniform in uniforms[number - 1]:
            drawn, reach, cost = 0, nearest[0, 0], 0.0
            while reach < uniform * total and drawn < len(points) - 1:
                drawn += 1
                reach += nearest[0, drawn]
            _assign(points, points[drawn : drawn + 1], scratch, labels, distances)
            for t in range(len(points)):
                cost += minimum(distances[t], nearest[0, t])
            if not cost * _CLEARLY >= least:
                least = cost
                for d in range(points.shape[1]):
                    centres[number, d] = points[drawn, d]
                for t in range(len(points)):
                    nearest[1, t] = minimum(distances[t], nearest[0, t])
        for t in range(len(points)):
            nearest[0, t] = nearest[1, t]


@vector_kernel
def _lloyd(points: Floats, rounds: int, work: Work, sums: Floats, centres: Floats) -> float:
    """Move the `centres`, and return the distortion. `sums` has room for each one's points, and last their number."""
    (scratch, labels, distances), features, distortion = work, points.shape[1], math.inf
    for _ in range(rounds):
        _assign(points, centres, scratch, labels, distances)
        previous, distortion = distortion, 0.0
        for at in range(sums.size):
            poke(sums, at, 0.0)
        _add_up(points, labels, sums)
        for t in range(len(points)):
            sums[labels[t], features] += 1
            distortion += distances[t]
        for centre in range(len(centres)):
            for d in range(features if sums[centre, features] else 0):
                centres[centre, d] = sums[centre, d] / sums[centre, features]
        if distortion >= previous * (1 - _SETTLED):
            break
    return distortion


@vector_kernel
def _assign(points: Floats, centres: Floats, memory: Floats, labels: Ints, distances: Floats) -> None:
    """Each point's nearest centre and its squared distance."""
    features, work = points.shape[1], numbers(vectors(memory))
    for first in range(0, len(points), TILE):
        count = minimum(TILE, len(points) - first)
        read_columns(points, first, work)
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
