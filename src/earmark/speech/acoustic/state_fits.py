"""How well each state of a word fits the frames that were aligned with it."""

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.speech.acoustic.frame_model import state_sums, unit
from earmark.speech.acoustic.vectors import certainty_of
from earmark.traceable import arange

COSINE, CERTAINTY, PAUSE_SHARE, LEVEL, LOG_FRAMES = range(5)  # the first columns


def state_fits(vectors: Singles, levels: Singles, path: Ints, prototypes: Singles, lengths: Singles) -> Singles:
    """A row for each state. A poor cosine from an unsure encoder says less against the word than one from a sure one.

    The columns are the cosine with its nearest variant of `prototypes`; the certainty, the share of pause, the level
    and the log number of its frames; what the takes had there, as their `lengths` and their share of pause; and its
    place in the word.
    """
    states = arange(0, count := lengths.shape[0])
    frames = (states[:, None] == path).sum(axis=1)
    means = (
        state_sums(np.column_stack([vectors, levels]), path, count) / np.maximum(frames, 1, dtype=np.float32)[:, None]
    )
    cosines = np.vecdot(unit(means[:, :-1]), prototypes)
    heard = cosines.max(axis=0), certainty_of(means[:, :-1]), means[:, -2:], np.log1p(frames)
    taught = lengths, prototypes[..., -1].ravel()[cosines.argmax(axis=0) * count + states]
    return np.column_stack([*heard, *taught, (states + 0.5) / count]).astype(np.float32)
