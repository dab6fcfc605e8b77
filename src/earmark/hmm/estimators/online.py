"""Filtering and forecasting for a sequence that arrives bit by bit."""

from typing import Any

import numpy as np

from earmark.arrays import Floats
from earmark.hmm.engine import Filter
from earmark.hmm.estimators.inputs import as_sequences
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.training.model import Model


class OnlineFilter(Filter):
    """Follows one sequence in constant memory. However it is cut into pushes, the answers are the same."""

    def __init__(self, model: Model, reader: Reader) -> None:
        super().__init__(model.chain, scorer=model.emission)
        self._reader, self._states = reader, model.chain.n_states

    def push(self, X: Any) -> Floats:
        """Take one frame or several; return P(state | everything so far) after each. A refused push changes nothing."""
        if np.ndim(X) == 1 and len(X) and self._reader.width not in (1, None):
            X = X.to_frame().T if hasattr(X, "to_frame") else np.ma.atleast_2d(X) if np.ma.isMA(X) else [X]
        if not len(frames := self._reader.read([X] if np.ndim(X) == 0 else X, "X")):
            return np.empty((0, self._states))
        return super().push(as_sequences(frames, None, self._reader))
