"""States that each emit one of a fixed set of symbols."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.emissions.base import Emission
from earmark.hmm.evidence import Evidence, FrameError
from earmark.hmm.kernels import clusters, sampling, tables
from earmark.hmm.kernels.evidence import all_within
from earmark.hmm.probabilities import cumulative, free_in_rows, log_dirichlet, reestimated

_INT64 = np.dtype(np.int64)


def checked_symbols(frames: Array, count: int) -> Ints:
    """The symbols as integers, with `count` in place of a missing one."""
    symbols = frames.ravel()
    if (wrong := (symbols < 0) | (symbols >= np.float64(count)) | (symbols > np.floor(symbols))).any():
        value = symbols[wrong][0]
        problem = "negative" if value < 0 else "not a whole number" if value < count else f"above the last, {count - 1}"
        raise FrameError(int(wrong.argmax()), f"is {value:g}, which is no symbol: it is {problem}")
    return np.where(np.isnan(symbols), count, symbols.astype(np.float64)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class ProbabilityRows(Emission):
    """A family whose parameters are one row of probabilities for each state, estimated from counts."""

    probabilities: Floats
    pseudo_counts: Floats | float = 0.0

    def updated(self, statistics: Floats) -> Self:
        return replace(self, probabilities=reestimated(self.probabilities, statistics + self.pseudo_counts))

    def n_parameters(self) -> int:
        return free_in_rows(self.probabilities)

    def log_prior(self) -> float:
        return log_dirichlet(self.probabilities, self.pseudo_counts)


@dataclass(frozen=True, eq=False)
class Categorical(ProbabilityRows):
    """`probabilities[i, k]` is the probability that state `i` emits symbol `k`."""

    is_table = True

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
        return Evidence(logs, likelihoods, symbols)

    def checked_scores(self, frames: Array, states: int) -> Floats:
        return self.scores(frames)

    def scores(self, frames: Array) -> Floats:
        logs, _, count = self._table
        return logs[checked_symbols(frames, count)]

    def statistics(self, frames: Floats, occupancy: Floats) -> Floats:
        states, count = self.probabilities.shape
        counts = np.zeros((count + 1, states))
        clusters.add_up(occupancy, checked_symbols(frames, count), counts)
        return counts[:-1].T

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        symbols = np.empty(len(states), np.int64)
        sampling.draw(self._cumulative, states, rng.random(len(states)), symbols)
        return symbols[:, None]

    def numbers_per_frame(self, states: int) -> int:
        return states

    @cached_property
    def _table(self) -> tuple[Floats, Floats, int]:
        states, count = self.probabilities.shape
        logs, likelihoods = np.empty((count + 1, states)), np.empty((count + 1, states))
        tables.lay_out_symbols(self.probabilities, logs, likelihoods)
        return logs, likelihoods, count

    @cached_property
    def _cumulative(self) -> Floats:
        return np.ascontiguousarray(cumulative(self.probabilities))
