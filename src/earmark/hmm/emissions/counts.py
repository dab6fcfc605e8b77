"""What the Poisson and multinomial families share."""

import numpy as np

from earmark.arrays import Floats, logarithm
from earmark.hmm.engine import FrameError
from earmark.hmm.kernels import counts


def count_scores(frames: Floats, rates: Floats, given_total: bool) -> Floats:
    table, scores = np.array(rates.T, order="C"), np.empty((len(frames), len(rates)))
    frame = counts.scores(frames, logarithm(table), table * (not given_total), given_total, scores)
    if frame >= 0:
        raise FrameError(frame, f"is {frames[frame].tolist()}, but counts are whole numbers from 0 up")
    return scores
