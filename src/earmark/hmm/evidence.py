"""What the frames say about the states: the only view of the data that the recursions get."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats, Ints, for_kernels
from earmark.hmm.kernels.evidence import split_scores


class FrameError(ValueError):
    """An observation that its family cannot have. `frame` counts from the start of what the family was given."""

    def __init__(self, frame: int, problem: str) -> None:
        super().__init__(frame, problem)
        self.frame, self.problem = frame, problem


@dataclass(slots=True)
class Evidence:
    """Frame `t` has the log density `logs[rows[t], i] + peaks[t]` in state `i`; `likelihoods` is `exp(logs)`.

    Frames with equal symbols share a row, and then `peaks` is None.
    """

    logs: Floats
    likelihoods: Floats
    rows: Ints
    peaks: Floats | None = None

    @staticmethod
    def blank(frames: int, states: int, linear: bool = True) -> "Evidence":
        """Room for `fill`. Viterbi needs no `linear` likelihoods."""
        return Evidence(
            np.empty((frames, states)), np.empty((frames * linear, states)), np.arange(frames), np.empty(frames)
        )

    def fill(self, span: slice, scores: Floats) -> None:
        assert self.peaks is not None
        logs = self.logs[span]
        if scores.shape != logs.shape:
            raise ValueError(f"The emission's scores must have shape {logs.shape}, not {scores.shape}.")
        frame = split_scores(for_kernels(scores), self.peaks[span], logs, self.likelihoods[span])
        if frame >= 0:
            raise FrameError(frame, "gets a score of NaN or +inf from the emission family")

    def restore(self, scores: Floats, bounds: Ints) -> float:
        """Add the peaks back into the scores of the sequences, and return their sum."""
        assert self.peaks is not None
        scores += np.add.reduceat(self.peaks, bounds[:-1])
        return float(scores.sum())
