"""Mel-frequency cepstral coefficients and their differences."""

from functools import cache

import numpy as np

from earmark.arrays import Singles
from earmark.compiler import kernel

COEFFICIENTS = 13


@cache
def _cosines(bands: int) -> Singles:
    """The orthonormal DCT-II."""
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(COEFFICIENTS)))
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def mfcc(powers: Singles) -> Singles:
    """(frames, 13), from positive mel powers."""
    return np.log(powers) @ _cosines(powers.shape[1])


@kernel
def _add_differences(features: Singles) -> None:
    last = len(features) - 1
    for source in range(0, 2 * COEFFICIENTS, COEFFICIENTS):
        for t in range(len(features)):
            far_back, back, ahead, far_ahead = max(t - 2, 0), max(t - 1, 0), min(t + 1, last), min(t + 2, last)
            for c in range(source, source + COEFFICIENTS):
                rise = features[ahead, c] - features[back, c] + 2 * (features[far_ahead, c] - features[far_back, c])
                features[t, c + COEFFICIENTS] = rise * 0.1


def with_differences(cepstra: Singles) -> Singles:
    """(frames, 39): the cepstra, and their first and second differences.

    A difference is the slope of a line fitted to five frames. The first and last frames stand in for those beyond.
    """
    features = np.empty((len(cepstra), 3 * COEFFICIENTS), np.float32)
    features[:, :COEFFICIENTS] = cepstra
    _add_differences(features)
    return features
