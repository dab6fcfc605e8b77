"""What the engine needs from an emission family."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np

from earmark.arrays import Array, Bools, Floats, Ints, for_kernels
from earmark.hmm.evidence import Evidence, FrameError


def real_frames(frames: Array) -> tuple[Floats, Bools | None]:
    """The frames as float64 and, if some are wholly missing (NaN), which ones are not."""
    floats = for_kernels(frames)
    if frames.dtype.kind != "f" or np.isfinite(floats).all():
        return floats, None
    if (infinite := np.isinf(floats).any(axis=1)).any():
        raise FrameError(int(infinite.argmax()), "holds infinity; mark a missing value with NaN")
    return floats, np.isfinite(floats).sum(axis=1) > 0


class Emission(ABC):
    """The distributions from which the states emit. A subclass is an immutable value.

    Its methods run on several threads at once. They get `frames` as a float64 array of (frames, features)
    with no infinity and no wholly missing frame; a partly missing frame has NaN in its gaps.
    """

    is_table: ClassVar[bool] = False

    @abstractmethod
    def scores(self, frames: Floats) -> Floats:
        """The log density of each frame in each state, as (frames, states)."""

    @abstractmethod
    def statistics(self, frames: Floats, occupancy: Floats) -> Floats:
        """Sums over the frames, each weighted by `occupancy[frame, state]`. The engine adds them across chunks."""

    @abstractmethod
    def updated(self, statistics: Floats) -> Self:
        """The distributions that best fit the summed statistics. A state with no data should stay as it is."""

    @abstractmethod
    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        """One frame from each of `states`, as (frames, features)."""

    @abstractmethod
    def n_parameters(self) -> int:
        """How many free parameters training adjusts, for AIC and BIC."""

    def log_prior(self) -> float:
        """The log density, up to a constant, of any prior that `updated` takes into account."""
        return 0.0

    def numbers_per_frame(self, states: int) -> int:
        """Roughly how many numbers a frame takes to work on, which sets the size of a chunk."""
        return 2 * states + 8

    # The engine's side of the methods above.

    def look_up(self, frames: Array) -> Evidence | None:
        """Evidence with no scoring, from a family that `is_table`. None sends the frames to `checked_scores`.

        The table's last row is for missing frames, and the statistics are the other rows' occupancies, transposed.
        """
        return None

    def checked_scores(self, frames: Array, states: int) -> Floats:
        floats, present = real_frames(frames)
        if present is None:
            return self.scores(floats)
        scores = np.zeros((len(floats), states))
        try:
            scores[present] = self.scores(floats[present])
        except FrameError as error:
            raise FrameError(int(np.flatnonzero(present)[error.frame]), error.problem) from None
        return scores

    def observed_statistics(self, frames: Array, occupancy: Floats) -> Floats:
        floats, present = real_frames(frames)
        if present is None:
            return self.statistics(floats, occupancy)
        return self.statistics(floats[present], occupancy[present])
