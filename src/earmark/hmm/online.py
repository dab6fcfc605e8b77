"""Filtering and forecasting for a sequence that arrives bit by bit."""

from typing import Any

import numpy as np

from earmark.arrays import Floats
from earmark.hmm import inference
from earmark.hmm.inputs import as_sequences
from earmark.hmm.model import Model


class OnlineFilter:
    """Follows one sequence in constant memory. However it is cut into pushes, the answers are the same."""

    def __init__(self, model: Model, width: int | None) -> None:
        self._model, self._width, self._ends = model, width, inference.open_ends(model)
        self.log_likelihood = 0.0

    def push(self, X: Any) -> Floats:
        """Take the next frames; return P(state | everything so far) after each. A refused push changes nothing."""
        one_frame = np.ndim(X) == 0 or (np.ndim(X) == 1 and self._width != 1)
        frames = np.reshape(X, (1, -1)) if one_frame else X
        if not len(frames):
            return np.empty((0, len(self._model.chain.start)))
        [chunk] = as_sequences(frames, [len(frames)], self._width).chunks(len(frames))
        ends, shares = self._ends.copy(), np.empty((chunk.stop, len(self._model.chain.start)))
        self.log_likelihood += inference.filter_chunk(self._model, ends, shares, chunk)
        self._ends = ends
        return shares

    def forecast(self, steps: int = 1) -> Floats:
        """P(state) at each of the next `steps` frames, as (steps, states)."""
        transitions = self._model.chain.transitions
        ahead, row = np.empty((steps, len(transitions))), np.exp(self._ends[0, : len(transitions)])
        for step in range(steps):
            ahead[step], row = row, row @ transitions
        return ahead
