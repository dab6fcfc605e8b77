"""From frames to symbols."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles, normalised
from earmark.kmeans import kmeans, nearest
from earmark.speech.acoustic.discrete.discriminants import class_means, discriminants

DIMENSIONS = 20
_ENOUGH_FRAMES, _POINTS_PER_SYMBOL = 32_000, 300
_TOWARDS_CLASS = 0.5


@dataclass(frozen=True, eq=False)
class Codebook:
    """A frame's symbol is the nearest of `centres` to `frame @ transform`. `usage` is each symbol's share of frames."""

    transform: Singles
    centres: Singles
    usage: Singles

    @staticmethod
    def fit(frames: Singles, classes: Ints, symbols: int, rng: np.random.Generator) -> Codebook:
        """`classes` numbers the sounds that the symbols should tell apart."""
        enough = max(_ENOUGH_FRAMES, 2 * _POINTS_PER_SYMBOL * symbols)
        thinned = slice(None, None, 1 + len(frames) // enough)  # neighbouring frames say much the same
        frames, classes = frames[thinned], classes[thinned]
        transform = discriminants(frames, classes, DIMENSIONS).astype(np.float32)
        points = frames @ transform
        chosen = rng.permutation(len(points))[: _POINTS_PER_SYMBOL * symbols]
        # Drawn towards their class's mean, the points cluster by what is said more than by who says it.
        drawn: Floats = _TOWARDS_CLASS * class_means(points, classes)[classes[chosen]]
        centres = kmeans(drawn + (1 - _TOWARDS_CLASS) * points[chosen], symbols, rng).astype(np.float32)
        usage = normalised(np.bincount(nearest(points[chosen], centres), minlength=symbols) + 1.0)
        return Codebook(transform, centres, usage.astype(np.float32))

    def symbols(self, frames: Array) -> Ints:
        """As (frames, 1)."""
        return nearest(frames @ self.transform, self.centres)[:, None]
