"""What every emission family provides."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

import numpy as np

from earmark.arrays import Array, Bools, Floats, Ints, for_kernels
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.engine import FrameError, Scorer
from earmark.hmm.parameter import Parameter


def real_frames(frames: Array) -> tuple[Floats, Bools | None]:
    """The frames as float64 and, if some are wholly missing (NaN), which ones are not."""
    floats = for_kernels(frames)
    if frames.dtype.kind != "f" or np.isfinite(floats).all():
        return floats, None
    if (infinite := np.isinf(floats).any(axis=1)).any():
        raise FrameError(int(infinite.argmax()), "holds infinity; mark a missing value with NaN")
    return floats, np.isfinite(floats).sum(axis=1) > 0


class Emission(Scorer):
    """The distributions from which the states emit. A subclass is an immutable value.

    Its methods run on several threads at once. They get `frames` as a float64 array of (frames, features)
    with no infinity and no wholly missing frame; a partly missing frame has NaN in its gaps.
    """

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

    # The rest is optional.

    may_overshoot = (
        False  # whether `updated` may lower the likelihood, as Newton's method may. Training then steps back
    )
    state_memory = 0  # on how many earlier states a frame depends. `ExtendedChain` says what the scores then are

    @property
    def n_columns(self) -> int | None:
        """How many columns a frame has. By default, as many as a sample has, if the family can draw one."""
        with suppress(NotImplementedError, TypeError):
            return (
                int(np.size(drawn))
                if np.ndim(drawn := self.sample(np.zeros(1, np.int64), np.random.default_rng(0)))
                else None
            )
        return None

    def log_prior(self) -> float:
        """The log density, up to a constant, of any prior that `updated` takes into account."""
        return 0.0

    def guessed(self, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Self:
        """A first guess from roughly labelled frames, with no gaps. It should leave no frame impossible."""
        return self.updated(self.statistics(frames, occupancy))

    def points(self, frames: Floats) -> Floats:
        """Frames, with no gaps, as points between which distances mean something. k-means labels these."""
        offsets = frames - frames[0]
        deviations = offsets.std(axis=0)
        return np.asarray(offsets / np.where(deviations > 0, deviations, np.inf))

    def softened(self) -> Self:
        """Nearly the same, but so that frames which it was not trained on are possible."""
        return self

    def coordinates(self) -> Floats | None:
        """The parameters as a vector without units, in which EM can jump ahead. None if there is no such vector."""
        return None

    def at(self, coordinates: Floats) -> Self:
        """The inverse of `coordinates`. Every vector must give valid parameters."""
        return self

    def collapse_bonus(self, statistics: Floats) -> float:
        """The log-likelihood that is only due to a density's collapse on to a point. Fits are compared without it."""
        return 0.0

    def named_parameters(self) -> dict[str, Parameter]:
        """For `summary`, standard errors and `reorder_states`."""
        raise ValueError(f"{type(self).__name__} does not name its parameters, so they cannot be reported or moved.")

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        """With these values for its `named_parameters`."""
        return self

    def sort_keys(self) -> Floats | None:
        """A row for each state, by which `fit` puts the states in order. With None, they stay as they fall."""
        return None

    def settled(self) -> Self:
        """The same distributions, in the form in which `fit` leaves them."""
        return self

    def marginals(self, frames: Array) -> list[Marginal]:
        """The distributions of the first columns, which are those that it emits, for residuals and forecasts."""
        raise ValueError(f"{type(self).__name__} has no marginals, which residuals and forecasts of frames need.")

    def is_scored(self, frames: Array) -> Bools:
        """Which frames count as observations."""
        return np.asarray(~np.isnan(frames).all(axis=1))

    def simulate(self, paths: Ints, frames: Floats, rng: np.random.Generator) -> Array:
        """As `sample`, for `paths` of (paths, state_memory + frames). `frames` has what is known beforehand."""
        return self.sample(paths.ravel(), rng)

    # The engine's side of the methods above.

    def log_scores(self, frames: Array, states: int) -> Floats:
        floats, present = real_frames(frames)
        if present is None:
            return self.scores(floats)
        try:
            own = self.scores(floats[present])
        except FrameError as error:
            raise FrameError(int(np.flatnonzero(present)[error.frame]), error.problem) from None
        scores = np.zeros((len(floats), *own.shape[1:]))
        scores[present] = own
        return scores

    def gather(self, frames: Array, occupancy: Floats) -> Floats:
        floats, present = real_frames(frames)
        if present is None:
            return self.statistics(floats, occupancy)
        return self.statistics(floats[present], occupancy[present])
