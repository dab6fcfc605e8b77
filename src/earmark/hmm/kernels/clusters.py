"""The two halves of a k-means round."""

import math

from earmark.arrays import Array, Floats, Ints
from earmark.compiler import kernel
from earmark.hmm.kernels.lanes import TILE, load_tile, peek, splat_tile, store, where
from earmark.hmm.kernels.scratch import transpose


@kernel
def assign(points: Floats, centres: Floats, work: Floats, labels: Ints, distances: Floats) -> None:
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
def add_up(points: Array, labels: Ints, sums: Floats) -> None:
    """Add each point to the row of `sums` that its label names."""
    for t in range(len(points)):
        row = sums[labels[t]]
        for d in range(points.shape[1]):
            row[d] += points[t, d]
