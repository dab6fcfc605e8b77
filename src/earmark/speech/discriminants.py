"""Linear discriminant analysis."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.hmm.kernels.clusters import add_up

_SHRINKAGE = 0.01
_PRIOR_FRAMES = 20  # with few frames, the scatter within classes is trusted less


def class_means(points: Array, classes: Ints) -> Floats:
    """A row for each class; zeros for one that has no points."""
    sizes = np.bincount(classes)
    sums = np.zeros((len(sizes), points.shape[1]))
    add_up(np.ascontiguousarray(points), classes, sums)
    return sums / np.maximum(sizes, 1)[:, None]


def discriminants(points: Array, classes: Ints, dimensions: int) -> Floats:
    """The directions that best separate the classes, as columns scaled so that each class has unit variance."""
    centred = points - points.mean(axis=0)
    means = class_means(centred, classes)
    total = (centred.T @ centred).astype(np.float64) / len(points)
    between = means.T @ (means * np.bincount(classes)[:, None]) / len(points)
    within = total - between + (_SHRINKAGE + _PRIOR_FRAMES / len(points)) * np.diag(np.diag(total) + 1e-6)
    whiten = np.linalg.inv(np.linalg.cholesky(within)).T
    directions: Floats = whiten @ np.linalg.eigh(whiten.T @ between @ whiten)[1][:, ::-1][:, :dimensions]
    return directions


@dataclass(frozen=True, eq=False)
class SharedGaussians:
    """One Gaussian a class, all with one covariance. Up to a term common to all classes, their scores are linear."""

    weights: Singles
    offsets: Singles

    @staticmethod
    def fit(points: Singles, classes: Ints, count: int, shrinkage: float = 0.05) -> "SharedGaussians":
        sums = np.zeros((count, points.shape[1]))
        add_up(points, classes, sums)
        return SharedGaussians.from_sums(
            points.T @ points, sums, np.bincount(classes, minlength=count)[:, None], shrinkage
        )

    @staticmethod
    def from_sums(products: Array, sums: Floats, sizes: Array, shrinkage: float = 0.05) -> "SharedGaussians":
        """From all points' outer products, and each class's sum and size.

        `shrinkage` draws the covariance towards its diagonal. A class with no points sits at the overall mean.
        """
        centre = sums.sum(axis=0) / sizes.sum()
        means = (sums - sizes * centre) / np.maximum(sizes, 1)
        total = products / sizes.sum() - np.outer(centre, centre)
        within = total - means.T @ (means * sizes) / sizes.sum()
        weights = np.linalg.solve(within + shrinkage * np.diag(np.diag(total) + 1e-4), means.T)
        offsets = -0.5 * (means.T * weights).sum(axis=0) - centre @ weights
        return SharedGaussians(weights.astype(np.float32), offsets.astype(np.float32))

    def scores(self, points: Singles) -> Singles:
        return points @ self.weights + self.offsets
