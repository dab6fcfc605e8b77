"""Frame scores from mel powers that arrive in pieces."""

import numpy as np

from earmark.arrays import Singles
from earmark.audio.spectrum import FRAME_SECONDS
from earmark.parallel import ordered_map
from earmark.speech.recipe import Scorer

LEAD_IN = 20  # frames of mel powers: the silence before the stream, and after it


class ScoreStream:
    """Scores a fixed grid of steps, each as soon as enough has followed it, so that pushes leave no trace."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._pace = scorer, scorer.pace
        self._powers = np.zeros((LEAD_IN, len(scorer.bank.centres_hz)), np.float32)
        self._done = 0  # scored frames at the start of `_powers` that are only there as context

    def push(self, powers: Singles, last: bool = False) -> tuple[Singles, Singles]:
        """The scores that are now known, and the powers that they belong to."""
        pace, stride = self._pace, self._pace.stride
        self._powers = np.concatenate([self._powers, powers, np.zeros((LEAD_IN * last, powers.shape[1]), np.float32)])
        frames, done = len(self._powers) // stride, self._done
        ready = frames if last else done + max(frames - pace.ahead - done, 0) // pace.step * pace.step
        step = pace.step * (max(1000 // pace.step, 1) if pace.is_exact else 1)

        def score(start: int) -> Singles:
            first, stop = max(start - pace.behind, 0), min(start + step, ready)
            window = self._powers[stride * first : stride * min(stop + pace.ahead, frames)]
            return self._scorer.frame_scores(window)[start - first : stop - first]

        parts = [np.empty((0, self._scorer.lexicon.width), np.float32), *ordered_map(score, range(done, ready, step))]
        own, self._done = self._powers[stride * done : stride * ready], min(ready, pace.behind)
        self._powers = self._powers[stride * (ready - self._done) :].copy()
        return np.concatenate(parts), own


def seconds_at(frame: int, stride: int, latest: float) -> float:
    """When a stream's scored frame starts."""
    return round(min(max((frame * stride - LEAD_IN + 1) * FRAME_SECONDS, 0), latest), 3)
