"""Smoothing a long sequence a window at a time, so that memory does not grow with it.

A forward pass notes the prediction at each window's start. The windows are then smoothed from the last to the first.
"""

from collections.abc import Callable

import numpy as np

from earmark.arrays import Floats, logarithm
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.scores import Evidence, Scoring
from earmark.hmm.engine.sequences import Chunk

_MOST_AT_ONCE = 1 << 22  # frames times states

# From a stretch, its evidence, its `ends`, and the occupancy of a last frame that is done, to that of its first frame.
Smooth = Callable[[Chunk, Evidence, Floats, Floats | None], Floats]


def is_long(chunk: Chunk, scoring: Scoring) -> bool:
    return (chunk.stop - chunk.start) * scoring.states > _MOST_AT_ONCE and len(scoring.windows(chunk)) > 1


def smooth_backwards(chain: Chain, scoring: Scoring, chunk: Chunk, predictions: Floats, smooth: Smooth) -> None:
    """Each window takes in the next one's first frame, and weighs its end to give that frame its known occupancy."""
    windows = scoring.windows(chunk)
    stretches = [windows[-1], *(window.extended() for window in windows[-2::-1])]
    ends, later, states = chain.packed.ends.copy(), None, chain.n_states
    for stretch, evidence, prediction in zip(stretches, scoring.evidences(stretches), predictions[::-1], strict=True):
        if later is not None and later.any():
            belief = ends[0, :states] + evidence.logs[evidence.rows[-1]]
            ends[1, :states] = logarithm(later) - np.where(later > 0, belief, 0)
            ends[1] -= ends[1].max()
        ends[0] = prediction
        later = smooth(stretch, evidence, ends, later)
