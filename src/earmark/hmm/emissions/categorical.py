"""States that each emit one of a fixed set of symbols."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from earmark.arrays import Array, Floats, Ints, for_kernels
from earmark.hmm.emissions.marginals import Marginal, Table
from earmark.hmm.emissions.rows import ProbabilityRows
from earmark.hmm.engine import Evidence, FrameError
from earmark.hmm.kernels import sampling, tables
from earmark.hmm.kernels.evidence import all_within, read_symbols
from earmark.hmm.probabilities import cumulative
from earmark.kmeans import sums_by_label

_INT64 = np.dtype(np.int64)
_RANDOM_SHARE = 0.3  # of a first guess: labels that follow from the symbols would rule the other symbols out
_DIMENSIONS = 16


def checked_symbols(frames: Array, count: int) -> Ints:
    """The symbols as integers, with `count` in place of a missing one."""
    values, symbols = for_kernels(frames).ravel(), np.empty(frames.size, np.int64)
    if (wrong := read_symbols(values, count, symbols)) >= 0:
        value = values[wrong]
        problem = "negative" if value < 0 else "not a whole number" if value < count else f"above the last, {count - 1}"
        raise FrameError(wrong, f"is {value:g}, which is no symbol: it is {problem}")
    return symbols


@dataclass(frozen=True, eq=False)
class Symbols(ProbabilityRows):
    """`probabilities[i, k]` is the probability that state `i` emits symbol `k`."""

    is_table = True
    n_columns = 1

    def look_up(self, frames: Array) -> Evidence | None:
        logs, likelihoods, count = self._table
        symbols = frames.ravel()
        if symbols.dtype is not _INT64 or not symbols.flags.writeable:
            symbols = symbols.astype(np.int64) if symbols.dtype.kind in "iu" else symbols
        if symbols.dtype.kind == "f" or not all_within(symbols, count):
            try:
                symbols = checked_symbols(frames, count)
            except FrameError:
                return None  # the general route will say where
        return Evidence(logs, symbols, likelihoods)

    def log_scores(self, frames: Array, states: int) -> Floats:
        return self.scores(frames)

    def scores(self, frames: Array) -> Floats:
        logs, _, count = self._table
        return logs[checked_symbols(frames, count)]

    def statistics(self, frames: Floats, occupancy: Floats) -> Floats:
        count = self.probabilities.shape[1]
        return sums_by_label(occupancy, checked_symbols(frames, count), count + 1)[:-1].T

    def guessed(self, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Self:
        return self._near(self.statistics(frames, occupancy), _RANDOM_SHARE, rng)

    def points(self, frames: Floats) -> Floats:
        """A corner of a simplex for each symbol or, if they are many, of a cube."""
        symbols, numbers = np.unique(frames[:, 0], return_inverse=True)
        if len(symbols) <= _DIMENSIONS:
            return np.eye(len(symbols))[numbers]
        return np.asarray(np.random.default_rng(0).integers(2, size=(len(symbols), _DIMENSIONS))[numbers], np.float64)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        symbols = np.empty(len(states), np.int64)
        sampling.draw(self._cumulative, states, rng.random(len(states)), symbols)
        return symbols[:, None]

    def marginals(self, frames: Array) -> list[Marginal]:
        return [Table(self.probabilities)]

    def numbers_per_frame(self, states: int) -> int:
        return states

    @property
    def _weights(self) -> Floats:
        """What a symbol scores in each state."""
        return self.probabilities

    @cached_property
    def _table(self) -> tuple[Floats, Floats, int]:
        states, count = self.probabilities.shape
        logs, likelihoods = np.empty((count + 1, states)), np.empty((count + 1, states))
        tables.lay_out_symbols(self._weights, logs, likelihoods)
        return logs, likelihoods, count

    @cached_property
    def _cumulative(self) -> Floats:
        return np.ascontiguousarray(cumulative(self.probabilities))
