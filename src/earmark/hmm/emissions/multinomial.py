"""States that emit how often each symbol came up in several draws."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from earmark.arrays import Array, Floats, Ints, normalised
from earmark.hmm.emissions.counts import count_scores
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.emissions.rows import ProbabilityRows
from earmark.hmm.engine import FrameError

_RANDOM_SHARE = 0.1  # of a first guess


@dataclass(frozen=True, eq=False)
class Multinomial(ProbabilityRows):
    """`probabilities[i, k]` is the probability that a draw in state `i` is symbol `k`.

    With `trials` None, each frame has its own number of draws, and samples have `usual_trials`.
    """

    trials: int | None = None
    usual_trials: int | None = None

    @property
    def n_columns(self) -> int:
        return len(self.probabilities[0])

    def scores(self, frames: Floats) -> Floats:
        scores, totals = count_scores(frames, self.probabilities, given_total=True), frames.sum(axis=1)
        if (gaps := np.isnan(totals)).any():
            raise FrameError(
                int(gaps.argmax()), "is partly missing; a multinomial frame is missing whole or not at all"
            )
        if self.trials is not None and (wrong := totals != self.trials).any():
            raise FrameError(int(wrong.argmax()), f"adds up to {totals[wrong][0]:g}, but n_trials is {self.trials}")
        return scores

    def statistics(self, frames: Floats, occupancy: Floats) -> Floats:
        return occupancy.T @ frames

    def guessed(self, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Self:
        return self._near(self.statistics(abs(frames), occupancy), _RANDOM_SHARE, rng)

    def points(self, frames: Floats) -> Floats:
        return np.sqrt(normalised(abs(frames) + 1e-9))

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        if (trials := self.trials or self.usual_trials) is None:
            raise ValueError("To sample, set n_trials to a single number.")
        return rng.multinomial(trials, normalised(self.probabilities)[states])

    def marginals(self, frames: Array) -> list[Marginal]:
        totals = np.nan_to_num(frames.sum(axis=1), nan=self.trials or self.usual_trials or np.nan)
        return [scipy.stats.binom(totals, column[:, None]) for column in self.probabilities.T]

    def numbers_per_frame(self, states: int) -> int:
        return 2 * states + len(self.probabilities[0])
