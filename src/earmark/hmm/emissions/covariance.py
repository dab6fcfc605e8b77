"""How Gaussian covariances are shared, regularised and kept from collapsing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.checks import place
from earmark.hmm.kernels.tables import NEGLIGIBLE_COUNT

_ENOUGH_FRAMES = 2000
_NARROW = 1e-2  # of the data's spread: what a collapsed variance is given credit for
WORST_CONDITION = 1e13  # past this, Cholesky's factorisation starts to fail


def _spread(column: Floats) -> float:
    values = np.sort(column[~np.isnan(column)])
    deviations = np.sort(abs(values - values[len(values) // 2 :][:1]))
    deviations = deviations[deviations > 0]
    return float(deviations[len(deviations) // 2] ** 2) if len(deviations) else 0.0


def spread_of(frames: Floats) -> Floats:
    """Each feature's typical squared deviation. It follows a change of units, and ignores outliers and offsets."""
    spreads = np.zeros(frames.shape[1])
    for feature, column in enumerate(frames.T):
        spreads[feature] = _spread(column[:: 1 + len(column) // _ENOUGH_FRAMES]) or _spread(column)
    # A constant feature has no scale of its own, so it borrows the smallest.
    return np.where(spreads > 0, spreads, spreads[spreads > 0].min() if spreads.any() else 1.0)


def check_covariances(covariances: Floats, full: bool, name: str = "covars_") -> Floats:
    variances = np.diagonal(covariances, axis1=-2, axis2=-1) if full else covariances
    if (wrong := variances <= 0).any():
        raise ValueError(f"{place(name, wrong.any(axis=-1) if full else wrong)} must have positive variances.")
    if full:
        deviations = np.sqrt(variances)
        correlations = covariances / deviations[..., :, None] / deviations[..., None, :]
        if (lopsided := (abs(correlations - correlations.mT) > 1e-6).any(axis=(-2, -1))).any():
            raise ValueError(f"{place(name, lopsided)} must be symmetric.")
        if (wrong := np.linalg.eigvalsh(correlations)[..., 0] <= 1e-15).any():
            raise ValueError(f"{place(name, wrong)} must be positive-definite.")
    return covariances


def lower_inverse(roots: Floats) -> Floats:
    """Invert lower triangles, with their rows scaled first so that the features' units do not matter."""
    scales = abs(roots).max(axis=-1, keepdims=True)
    return np.ascontiguousarray(np.tril(np.linalg.inv(roots / scales)) / scales.mT)


@dataclass(frozen=True, eq=False)
class CovarianceRule:
    """Covariances are (states, mixtures, features), or with one more axis if full.

    `tie` names the axis along which they are equal. No variance in any direction goes below `least` times the
    data's `spread`, which has one number for each feature. The prior is a scatter of `prior_scatter` seen in
    `prior_frames` frames, for each component; tied components add theirs up.
    """

    tie: Literal["states", "mixtures", "features"] | None = None
    least: float = 1e-300
    spread: Floats | float = 1.0
    prior_scatter: Floats | float = 0.0
    prior_frames: Floats | float = 0.0

    @cached_property
    def floor(self) -> Floats | float:
        return self.least * self.spread

    @property
    def _axis(self) -> tuple[int, ...]:
        return () if self.tie is None else (("states", "mixtures", "features").index(self.tie),)

    def estimate(self, old: Floats, scatter: Floats, counts: Array) -> Floats:
        """The most probable covariances that respect the tie and the floor. With no data, `old` stays."""
        frames = counts.reshape(*counts.shape, *[1] * (old.ndim - 2)) + self.prior_frames
        scatter = scatter + self.prior_scatter
        if self.tie:
            scatter, frames = (
                np.broadcast_to(part, old.shape).sum(self._axis, keepdims=True) for part in (scatter, frames)
            )
        return self.floored(np.divide(scatter, frames, out=old.copy(), where=frames > NEGLIGIBLE_COUNT))

    def floored(self, covariances: Floats) -> Floats:
        if covariances.ndim == 3:
            return np.maximum(covariances, np.mean(self.floor) if self.tie == "features" else self.floor)
        # In units of the floor, raising the eigenvalues to one is the exact constrained maximum.
        deviations = np.sqrt(np.broadcast_to(self.floor, covariances.shape[-1:]))
        units, covariances = np.outer(deviations, deviations), (covariances + covariances.mT) / 2
        values, vectors = np.linalg.eigh(covariances / units)
        lacking = np.maximum(np.maximum(1, values[..., -1:] / WORST_CONDITION) - values, 0)
        raised: Floats = covariances + (vectors * lacking[..., None, :]) @ vectors.mT * units
        return (raised + raised.mT) / 2

    def collapse_bonus(self, covariances: Floats, counts: Floats) -> float:
        """What the frames of the components gain from variances at the floor, over merely narrow ones."""
        sizes: Array
        if covariances.ndim == 3:
            sizes = covariances / self.floored(np.zeros_like(covariances))
        else:
            sizes = np.linalg.eigvalsh(covariances / np.sqrt(np.multiply.outer(self.floor, self.floor)))
        return float(((sizes < 2).sum(axis=-1) * counts).sum() * max(np.log(_NARROW / self.least), 0) / 2)

    def log_prior(self, covariances: Floats, extra_scatter: Floats) -> float:
        scatter = extra_scatter + self.prior_scatter
        if not scatter.any() and not np.any(self.prior_frames):
            return 0.0
        if covariances.ndim == 3:
            return -0.5 * float((self.prior_frames * np.log(covariances) + scatter / covariances).sum())
        log_sizes = np.linalg.slogdet(covariances)[1][..., None, None]
        return -0.5 * float((self.prior_frames * log_sizes).sum() + (np.linalg.inv(covariances) * scatter).sum())

    def n_parameters(self, covariances: Floats) -> int:
        states, mixtures, features = covariances.shape[:3]
        each = features * (features + 1) // 2 if covariances.ndim == 4 else features
        return int(states * mixtures * each // np.prod([covariances.shape[axis] for axis in self._axis]))

    def tie_numbers(self, covariances: Floats) -> Ints:
        """The same number for entries that must be equal."""
        numbers = np.arange(covariances.size).reshape(covariances.shape)
        numbers = np.minimum(numbers, numbers.mT) if covariances.ndim == 4 else numbers
        return np.broadcast_to(numbers.min(self._axis, keepdims=True), covariances.shape)
