"""Mel-frequency cepstral coefficients and their differences."""

from functools import cache

import numpy as np

from earmark.arrays import Singles

COEFFICIENTS = 13
_REACH = 2  # frames on each side of a difference


@cache
def _cosines(bands: int) -> Singles:
    """The orthonormal DCT-II."""
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(COEFFICIENTS)))
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def mfcc(powers: Singles) -> Singles:
    """(frames, 13), from positive mel powers."""
    return np.log(powers) @ _cosines(powers.shape[1])


def differences(values: Singles) -> Singles:
    """The slope of a line fitted to five frames. The first and last frames stand in for those beyond."""
    padded = values[np.clip(np.arange(-_REACH, len(values) + _REACH), 0, len(values) - 1)]
    slopes: Singles = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return slopes


def with_differences(cepstra: Singles) -> Singles:
    """(frames, 39): the cepstra, and their first and second differences."""
    first = differences(cepstra)
    return np.concatenate([cepstra, first, differences(first)], axis=1)
