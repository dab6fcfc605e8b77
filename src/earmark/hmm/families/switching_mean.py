"""Hamilton's (1989) autoregression about a mean that switches."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.domains import LEVEL, REAL, WIDTH, Domain
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.engine import count_histories
from earmark.hmm.families.base import Family, Given, Sums
from earmark.hmm.families.normal import Normal
from earmark.hmm.parameter import Labels
from earmark.hmm.ties import Ties


@dataclass(frozen=True, eq=False, repr=False)
class SwitchingMean(Family):
    """Normal values whose deviations from their states' means are an autoregression, as in Hamilton's model.

    When the state changes, the level jumps at once. With `Normal(lags=...)` it drifts to its new place. The work for a
    frame grows as `n_components ** (lags + 1)`.

    Parameters
    ----------
    mean
        Each state's level.
    sd
        The standard deviation of what the autoregression leaves over.
    slopes
        Shape (states, lags). The weight of each earlier deviation.
    lags
        On how many earlier deviations a value depends.

    {rules}
    """

    mean: Given = None
    sd: Given = None
    slopes: Given = None
    _: KW_ONLY
    lags: int = 1
    _regression: ClassVar[Normal]  # with a state for each history
    _digits: ClassVar[Floats]  # (histories, 1 + lags, states): 1 for the state that a history has so many frames ago
    _joint_ties: ClassVar[Ties]

    @property
    def n_lags(self) -> int:
        if not isinstance(self.lags, int | np.integer) or self.lags < 1:
            raise ValueError(f"lags must be a whole number from 1 up, not {self.lags!r}.")
        return int(self.lags)

    @property
    def state_memory(self) -> int:
        return self.n_lags

    def _layout(self, columns: Sequence[Hashable]) -> dict[str, tuple[Domain, Labels]]:
        lags = [f"lag {lag + 1}" for lag in range(self.n_lags)]
        return {"mean": (LEVEL, ()), "slopes": (REAL, (lags,)), "sd": (WIDTH, ())}

    def laid_out(self, states: int, columns: Sequence[Hashable]) -> Self:
        own, histories = super().laid_out(states, columns), count_histories(states, self.n_lags)
        digits = np.eye(states)[np.column_stack(np.unravel_index(np.arange(histories), (states,) * (self.lags + 1)))]
        ties = Ties.joined(own._ties["mean"].reshaped(1, -1), own._ties["slopes"].reshaped(1, -1))
        return own._with(
            _regression=Normal(lags=self.lags).laid_out(histories, columns), _digits=digits, _joint_ties=ties
        )

    def measured(self, x: Floats, design: Floats) -> Self:
        return super().measured(x, design)._with(_regression=self._regression.measured(x, design))

    def _broad(self, x: Floats) -> Mapping[str, Any]:
        return {"mean": x.mean(), "slopes": 0.0, "sd": self._unit}

    @property
    def _by_history(self) -> Normal:
        """Given the states of the lags, it is a plain autoregression."""
        means, now = self._digits @ self.mean, self._digits[:, 0]
        slopes = now @ self.slopes
        intercept = means[:, 0] - np.vecdot(slopes, means[:, 1:])
        return self._regression.with_parameters({"intercept": intercept, "slopes": slopes, "sd": now @ self.sd})

    def log_density(self, x: Floats, design: Floats) -> Floats:
        return self._by_history.log_density(x, design)

    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        return self._by_history.statistics(x, design, occupancy)

    def estimates(self, sums: Sums) -> dict[str, Floats]:
        """A Gauss-Newton step, through the derivatives of each history's coefficients."""
        (gradient, information, squares, frames), (states, lags), now = sums, self.slopes.shape, self._digits[:, 0]
        by_mean = np.zeros((len(now), 1 + lags, states))
        by_mean[:, 0] = now - ((now @ self.slopes)[:, None] @ self._digits[:, 1:])[:, 0]
        offsets = self._regression._centres - self._digits[:, 1:] @ self.mean
        by_slope = np.concatenate([offsets[:, None], np.broadcast_to(np.eye(lags), (len(now), lags, lags))], axis=1)
        by_slopes = (now[:, None, :, None] * by_slope[:, :, None]).reshape(len(now), 1 + lags, -1)
        derivatives = np.concatenate([by_mean, by_slopes], axis=2)
        rows = derivatives.reshape(gradient.size, -1)
        own = (gradient.ravel() @ rows)[None], (rows.T @ (information @ derivatives).reshape(rows.shape))[None]
        step = self._joint_ties.newton_step(*own)[0]
        return {
            "mean": self.mean + step[:states],
            "slopes": self.slopes + step[states:].reshape(states, lags),
            "sd": np.sqrt(self._ties["sd"].ratio(squares @ now, frames @ now, self.sd**2)),
        }

    def guessed(self, x: Floats, design: Floats, occupancy: Floats) -> Self:
        """A history's share of a frame follows from the labels of the frames before."""
        shares = occupancy
        for lag in range(1, self.lags + 1):
            shares = (shares[:, None] * np.roll(occupancy, lag, axis=1)).reshape(-1, len(x))
        return super().guessed(x, design, shares)

    def draw(self, states: Ints, design: Floats, rng: np.random.Generator) -> Array:
        return self._by_history.draw(states, design, rng)

    def simulate(self, paths: Ints, design: Floats, rng: np.random.Generator) -> Floats:
        return self._by_history.simulate(paths, design, rng)

    def marginals(self, design: Floats) -> list[Marginal]:
        return self._by_history.marginals(design)
