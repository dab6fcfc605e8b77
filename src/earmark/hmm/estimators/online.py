"""Filtering and forecasting for a sequence that arrives bit by bit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from earmark.arrays import Array, Floats
from earmark.hmm.engine import Filter, Sequences
from earmark.hmm.estimators.covariates import CovariateReader
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.training.model import Model


class OnlineFilter(Filter):
    """Follows one sequence in constant memory. However it is cut into pushes, the answers are the same."""

    def __init__(self, model: Model, reader: Reader, covariates: CovariateReader) -> None:
        super().__init__(model.chain, scorer=model.emission)
        self._reader, self._covariates, self._states = reader, covariates, model.chain.n_states
        self._latest: Array | None = None  # frames, as many as a lag may reach

    def push(self, X: Any, covariates: Any = None) -> Floats:
        """Take one frame or several; return P(state | everything so far) after each. A refused push changes nothing."""
        X = X if isinstance(X, Mapping) else _as_rows(X, self._reader.width)
        if not len(X):
            return np.empty((0, self._states))
        frames = recent = self._reader.sequences(X, None).frames[:]
        if (lags := self._reader.n_lags) and self._latest is not None:
            frames = (recent := self._reader.joined(self._latest, frames))[-len(frames) :]
        shares = super().push(
            Sequences(frames, np.array([0, len(frames)]), covariates=self._rows(covariates, len(frames)))
        )
        self._latest = recent[max(len(recent) - lags, 0) :].copy()
        return shares

    def forecast(self, steps: int = 1, covariates: Any = None) -> Floats:
        """P(state) at each of the next `steps` frames, as (steps, states). Their `covariates` are a row for each."""
        return super().forecast(steps, self._rows(covariates, steps))

    def _rows(self, covariates: Any, count: int) -> Floats | None:
        rows = _as_rows(covariates, None if count > 1 else 2) if covariates is not None else None
        return self._covariates.read(rows, np.array([0, count]), has_begun=self._latest is not None)


def _as_rows(values: Any, width: int | None) -> Any:
    """A lone number is a row, and so is anything flat if a row is wider than one."""
    if np.ndim(values) == 1 and len(values) and width not in (1, None):
        return (
            values.to_frame().T
            if hasattr(values, "to_frame")
            else np.ma.atleast_2d(values)
            if np.ma.isMA(values)
            else [values]
        )
    return [values] if np.ndim(values) == 0 else values
