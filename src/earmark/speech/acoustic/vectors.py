"""An encoder's frames as vectors, and how a state's prototype scores them."""

from typing import cast

import numpy as np

from earmark.arrays import Singles
from earmark.speech.acoustic.frame_model import unit
from earmark.speech.alignment.lexicon import Moves

MOVES = Moves(stay=0.7, skip=0.3)
CONCENTRATION = 40.0  # of a von Mises-Fisher density: nats for each unit of the product of a vector and a prototype
_CHANCE_COSINE = 0.2  # how well other speech matches a state that it was aligned with
_PAUSE_LENGTH = 0.15  # of a pause's vector, where clear speech has about 0.5
_SMOOTHING = 0.1


def speech_probability(frames: Singles) -> Singles:
    """(frames, 2): now and just ahead."""
    return cast(Singles, 0.5 + 0.5 * np.tanh(frames[:, -2:] / 2))


def vectors_of(frames: Singles) -> Singles:
    """An encoder's directions, and one more dimension along which a pause lies."""
    return np.concatenate([frames[:, :-2], _PAUSE_LENGTH * (1 - speech_probability(frames)[:, :1])], axis=1)


def certainty_of(vectors: Singles) -> Singles:
    """The length of each one's direction, as a column. The encoder shortens those that it is unsure of."""
    directions = vectors[..., :-1]
    return cast(Singles, np.sqrt(np.vecdot(directions, directions))[..., None])


def prototypes_of(sums: Singles) -> Singles:
    """Unit vectors from a word's (..., states, width). Each state borrows from its neighbours, so none is empty."""
    smoothed = sums.copy()
    smoothed[..., 1:, :] += _SMOOTHING * sums[..., :-1, :]
    smoothed[..., :-1, :] += _SMOOTHING * sums[..., 1:, :]
    return unit(smoothed)


def vector_scores(vectors: Singles, products: Singles) -> Singles:
    """Frame scores, given the vectors' `products` with the prototypes of the states."""
    pause, other = vectors[:, -1:], _CHANCE_COSINE * certainty_of(vectors)
    scores = np.concatenate([pause, other, products], axis=1, dtype=np.float32)
    scores -= pause
    scores *= CONCENTRATION
    return scores
