"""What the Poisson and multinomial families share."""

import numpy as np

from earmark.arrays import Floats, for_kernels, logarithm
from earmark.hmm.engine import FrameError
from earmark.hmm.kernels import counts
from earmark.simd.scratch import reusable


def count_scores(frames: Floats, rates: Floats, given_total: bool) -> Floats:
    table, scores = for_kernels(rates), np.empty((len(frames), len(rates)))
    work = reusable(counts.work_size(frames.shape[1], len(rates)))
    frame = counts.scores(frames, logarithm(table), table * (not given_total), given_total, work, scores)
    if frame >= 0:
        raise FrameError(frame, f"is {frames[frame].tolist()}, but counts are whole numbers from 0 up")
    return scores
