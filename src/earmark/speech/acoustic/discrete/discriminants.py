"""Linear discriminant analysis."""

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.kmeans import sums_by_label

_SHRINKAGE = 0.01
_PRIOR_FRAMES = 20  # with few frames, the scatter within classes is trusted less


def class_means(points: Array, classes: Ints) -> Floats:
    """A row for each class; zeros for one that has no points."""
    sizes = np.bincount(classes)
    return sums_by_label(points, classes, len(sizes)) / np.maximum(sizes, 1)[:, None]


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
