"""Finding the directions of Whisper's frames that carry what is said."""

import numpy as np

from earmark.arrays import Array, Bools, Floats

_POSITION_WEIGHT, _RIDGE = 3.0, 0.05


def moments(rows: Array) -> Floats:
    return np.asarray(rows.T @ rows / len(rows), np.float64)


def regularised(covariance: Floats, scale: Floats) -> Floats:
    """With a little of the mean variance of `scale` added in every direction."""
    return np.asarray(covariance + _RIDGE * np.trace(scale) / len(scale) * np.eye(len(scale)))


def speech_directions(clean: Array, distorted: Array, is_speech: Bools, dimensions: int) -> Floats:
    """An affine map to `dimensions` whitened numbers, with its offsets as the last row.

    The frames are (clips, frames, width), of the same clips as they are and in another voice and room. Generalised
    eigenvectors keep what varies over speech, and drop what varies with the distortion, with the clip, and with the
    position in it.
    """
    centre = clean[is_speech].mean(axis=0)
    total = moments(clean[is_speech] - centre)
    means = np.array([frames[own].mean(axis=0) for frames, own in zip(clean, is_speech, strict=True) if own.any()])
    nuisance = moments((clean - distorted)[is_speech]) / 2 + moments(means - centre)
    nuisance += _POSITION_WEIGHT * moments(clean.mean(axis=0) - clean.mean(axis=(0, 1)))
    whiten = np.linalg.inv(np.linalg.cholesky(regularised(nuisance, total))).T
    ratios, directions = np.linalg.eigh(whiten.T @ total @ whiten)
    kept = (whiten @ directions[:, -dimensions:] / np.sqrt(np.maximum(ratios[-dimensions:], 1e-3)))[:, ::-1]
    return np.vstack([kept, -centre @ kept])
