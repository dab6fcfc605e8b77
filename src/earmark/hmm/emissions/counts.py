"""States that emit vectors of counts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.emissions.base import Emission
from earmark.hmm.emissions.categorical import ProbabilityRows
from earmark.hmm.evidence import FrameError
from earmark.hmm.kernels import counts
from earmark.hmm.kernels.tables import NEGLIGIBLE_COUNT
from earmark.hmm.probabilities import log_dirichlet, logarithm, normalised


def _count_scores(frames: Floats, rates: Floats, given_total: bool) -> Floats:
    table, scores = np.array(rates.T, order="C"), np.empty((len(frames), len(rates)))
    frame = counts.scores(frames, logarithm(table), table * (not given_total), given_total, scores)
    if frame >= 0:
        raise FrameError(frame, f"is {frames[frame].tolist()}, but counts are whole numbers from 0 up")
    return scores


@dataclass(frozen=True, eq=False)
class Poisson(Emission):
    """Independent counts with means `rates[state, feature]`. The prior is `prior_counts` seen in `prior_frames`."""

    rates: Floats
    prior_counts: Floats | float = 0.0
    prior_frames: Floats | float = 0.0

    def scores(self, frames: Floats) -> Floats:
        return _count_scores(frames, self.rates, given_total=False)

    def statistics(self, frames: Floats, occupancy: Floats) -> Floats:
        seen = ~np.isnan(frames)
        return np.stack([occupancy.T @ np.where(seen, frames, 0), occupancy.T @ seen.astype(np.float64)])

    def updated(self, statistics: Floats) -> Self:
        total, frames = statistics[0] + self.prior_counts, statistics[1] + self.prior_frames
        rates = np.divide(total, frames, out=self.rates.copy(), where=frames > NEGLIGIBLE_COUNT)
        return replace(self, rates=rates)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        return rng.poisson(self.rates.take(states, axis=0))

    def n_parameters(self) -> int:
        return self.rates.size

    def log_prior(self) -> float:
        return log_dirichlet(self.rates, self.prior_counts) - float((self.prior_frames * self.rates).sum())

    def numbers_per_frame(self, states: int) -> int:
        return 2 * (states + len(self.rates[0]))


@dataclass(frozen=True, eq=False)
class Multinomial(ProbabilityRows):
    """How often each symbol came up in several draws.

    With `trials` None, each frame has its own number of draws, and samples have `usual_trials`.
    """

    trials: int | None = None
    usual_trials: int | None = None

    def scores(self, frames: Floats) -> Floats:
        scores, totals = _count_scores(frames, self.probabilities, given_total=True), frames.sum(axis=1)
        if (gaps := np.isnan(totals)).any():
            raise FrameError(
                int(gaps.argmax()), "is partly missing; a multinomial frame is missing whole or not at all"
            )
        if self.trials is not None and (wrong := totals != self.trials).any():
            raise FrameError(int(wrong.argmax()), f"adds up to {totals[wrong][0]:g}, but n_trials is {self.trials}")
        return scores

    def statistics(self, frames: Floats, occupancy: Floats) -> Floats:
        return occupancy.T @ frames

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        if (trials := self.trials or self.usual_trials) is None:
            raise ValueError("To sample, set n_trials to a single number.")
        return rng.multinomial(trials, normalised(self.probabilities)[states])

    def numbers_per_frame(self, states: int) -> int:
        return 2 * states + len(self.probabilities[0])
