"""States that emit from a mixture of Gaussians. A single Gaussian is a mixture of one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from operator import add
from typing import Self

import numpy as np
import scipy

from earmark.arrays import Array, Bools, Floats, Ints, for_kernels, normalised
from earmark.hmm.domains import AMOUNT, LEVEL, SHARES
from earmark.hmm.emissions import covariance
from earmark.hmm.emissions.base import Emission
from earmark.hmm.emissions.covariance import CovarianceRule
from earmark.hmm.emissions.marginals import Marginal, Mixture
from earmark.hmm.kernels import gaussian, sampling
from earmark.hmm.kernels.tables import NEGLIGIBLE_COUNT, log_constants
from earmark.hmm.parameter import Parameter
from earmark.hmm.probabilities import cumulative, free_in_rows, log_dirichlet, reestimated
from earmark.hmm.ties import HELD, Ties
from earmark.kmeans import in_order, kmeans, nearest
from earmark.simd.scratch import reusable


@dataclass(frozen=True, eq=False)
class GaussianMixture(Emission):
    """`weights` is (states, mixtures) and `means` is (states, mixtures, features).

    `covariances` has the shape of `means` if diagonal, or one more axis if full. `learn` says whether training
    updates the weights ("w"), means ("m") and covariances ("c"). The prior on a mean is `mean_prior_frames`
    frames at `mean_prior`.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    rule: CovarianceRule = field(default_factory=CovarianceRule)
    learn: str = "wmc"
    weight_pseudo_counts: Floats | float = 0.0
    mean_prior: Floats | float = 0.0
    mean_prior_frames: Floats | float = 0.0

    @property
    def is_full(self) -> bool:
        return self.covariances.ndim > self.means.ndim

    @property
    def n_columns(self) -> int:
        return int(self.means.shape[-1])

    def scores(self, frames: Floats) -> Floats:
        if (scores := self._scores_if_whole(frames)) is None:
            scores = np.empty((len(frames), len(self.means)))
            for rows, seen, part in _by_pattern(frames):
                scores[rows] = self._marginal(seen).scores(part)
        return scores

    def statistics(self, frames: Floats, occupancy: Floats) -> Floats:
        """For each component, flattened: its weight, and the first and second moments about its present mean."""
        if (sums := self._statistics_if_whole(frames, occupancy)) is not None:
            return sums
        return reduce(add, (self._with_gaps(seen, part, occupancy[at]) for at, seen, part in _by_pattern(frames)))

    # The kernels notice a gap themselves, which spares the engine a pass over the frames.

    def log_scores(self, frames: Array, states: int) -> Floats:
        scores = self._scores_if_whole(for_kernels(frames))
        return super().log_scores(frames, states) if scores is None else scores

    def gather(self, frames: Array, occupancy: Floats) -> Floats:
        sums = self._statistics_if_whole(for_kernels(frames), occupancy)
        return super().gather(frames, occupancy) if sums is None else sums

    def updated(self, statistics: Floats) -> Self:
        count, first, second = self._unpacked(statistics)
        weights, step, covariances = self.weights, np.zeros(self.means.shape), self.covariances
        if "w" in self.learn and weights.shape[1] > 1:
            weights = reestimated(weights, count[..., 0] + self.weight_pseudo_counts)
        frames = count
        if self._has_prior:  # that on a mean is more frames there
            pull, to_prior = self.mean_prior_frames, self.mean_prior - self.means
            frames, first, second = (
                count + pull,
                first + pull * to_prior,
                second + self._outer(pull * to_prior, to_prior),
            )
        if "m" in self.learn:
            np.divide(first, frames, out=step, where=frames > NEGLIGIBLE_COUNT)
        if "c" in self.learn:
            covariances = self.rule.estimate(covariances, second - self._outer(first, step), count[..., 0])
        return replace(self, weights=weights, means=self.means + step, covariances=covariances)

    def guessed(self, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Self:
        """Each component has its own frames' mean and scatter, and one frame's worth of the data's spread."""
        (states, mixtures), centred = self.weights.shape, frames - frames[0]
        shares = np.repeat(occupancy, mixtures, axis=1)
        if mixtures > 1:
            points, labels = self.points(frames), occupancy.argmax(axis=1)
            for state in np.unique(labels):
                parts = nearest(points, kmeans(in_order(points[labels == state]), mixtures, rng))
                shares[:, state * mixtures :][:, :mixtures] *= parts[:, None] == np.arange(mixtures)
        sizes = shares.sum(axis=0)[:, None]
        means = centred[rng.integers(len(frames), size=len(sizes))]  # for a component that has no frames
        np.divide(shares.T @ centred, sizes, out=means, where=sizes > NEGLIGIBLE_COUNT)
        offsets = ((centred - mean, own) for mean, own in zip(means, shares.T, strict=True))
        scatter = np.array([(each.T * own) @ each if self.is_full else own @ each**2 for each, own in offsets])
        scatter += np.diag(self._scales**2) if self.is_full else self._scales**2
        sizes = sizes.reshape(states, mixtures) + 1
        covariances = self.rule.estimate(self.covariances, scatter.reshape(self.covariances.shape), sizes)
        means = means.reshape(self.means.shape) + frames[0]
        return replace(self, weights=normalised(sizes), means=means, covariances=covariances)

    def coordinates(self) -> Floats:
        scales = self._scales
        shapes = self._roots / scales[:, None] if self.is_full else np.log(self._roots / scales)
        return np.concatenate([np.sqrt(self.weights).ravel(), (self.means / scales).ravel(), shapes.ravel()])

    def at(self, coordinates: Floats) -> Self:
        scales, first = self._scales, self.weights.size
        weights, means, covariances = self.weights, self.means, self.covariances
        if "w" in self.learn:
            weights = normalised(coordinates[:first].reshape(weights.shape) ** 2)
        if "m" in self.learn:
            means = coordinates[first : first + means.size].reshape(means.shape) * scales
        if "c" in self.learn:
            shapes = coordinates[first + means.size :].reshape(covariances.shape)
            roots = shapes * scales[:, None] if self.is_full else np.exp(shapes.clip(-99, 99)) * scales
            covariances = self.rule.floored(roots @ roots.mT if self.is_full else roots**2)
        return replace(self, weights=weights, means=means, covariances=covariances)

    def collapse_bonus(self, statistics: Floats) -> float:
        return self.rule.collapse_bonus(self.covariances, statistics[..., 0])

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        mixtures, features = self.means.shape[1:]
        components = states
        if mixtures > 1:
            sampling.draw(cumulative(self.weights), states, rng.random(len(states)), components := states.copy())
            components += states * mixtures
        frames = rng.standard_normal((len(states), features))
        gaussian.colour(components, self.means.reshape(-1, features), self._roots, frames)
        return frames

    def n_parameters(self) -> int:
        sizes = {"w": free_in_rows(self.weights), "m": self.means.size, "c": self.rule.n_parameters(self.covariances)}
        return sum(size for letter, size in sizes.items() if letter in self.learn)

    def log_prior(self) -> float:
        if not self._has_prior:
            return 0.0
        offset = self.means - self.mean_prior
        scatter = self._outer(self.mean_prior_frames * offset, offset)
        return log_dirichlet(self.weights, self.weight_pseudo_counts) + self.rule.log_prior(self.covariances, scatter)

    def named_parameters(self) -> dict[str, Parameter]:
        """A single Gaussian has no weights, and no axis for its mixtures."""
        mixtures = self.weights.shape[1]
        own, axes = (np.s_[:], (range(mixtures),)) if mixtures > 1 else (np.s_[:, 0], ())
        numbers = np.where("c" in self.learn, self.rule.tie_numbers(self.covariances), HELD)[own]
        means, features = self.means[own], ("features",) * (1 + self.is_full)
        weights = Parameter(self.weights, SHARES, Ties.free((self.weights > 0) & ("w" in self.learn)), labels=axes)
        return {
            "means_": Parameter(
                means, LEVEL, Ties.free(np.full(means.shape, "m" in self.learn)), 1.0, (*axes, "features")
            ),
            "covars_": Parameter(
                self.covariances[own], LEVEL if self.is_full else AMOUNT, Ties(numbers), 1.0, (*axes, *features)
            ),
        } | ({"weights_": weights} if axes else {})

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        means, covariances = (
            values["means_"].reshape(self.means.shape),
            values["covars_"].reshape(self.covariances.shape),
        )
        return replace(self, weights=values.get("weights_", self.weights), means=means, covariances=covariances)

    def sort_keys(self) -> Floats:
        return np.asarray((self.weights[..., None] * self.means).sum(axis=1))

    def marginals(self, frames: Array) -> list[Marginal]:
        deviations = np.sqrt(np.diagonal(self.covariances, axis1=2, axis2=3) if self.is_full else self.covariances)
        features = zip(self.means.T[..., None], deviations.T[..., None], strict=True)
        return [
            Mixture(list(self.weights.T[..., None]), list(map(scipy.stats.norm, *own, strict=True))) for own in features
        ]

    def numbers_per_frame(self, states: int) -> int:
        return 2 * self.weights.size + len(self.means[0, 0])

    @property
    def _scales(self) -> Floats:
        return np.sqrt(self.rule.spread + np.zeros(self.n_columns))

    @property
    def _has_prior(self) -> bool:
        priors = self.weight_pseudo_counts, self.mean_prior_frames, self.rule.prior_scatter, self.rule.prior_frames
        return any(not isinstance(prior, float) or prior for prior in priors)

    def _outer(self, left: Floats, right: Floats) -> Floats:
        return left[..., :, None] * right[..., None, :] if self.is_full else left * right

    def _unpacked(self, statistics: Floats) -> tuple[Floats, Floats, Floats]:
        cut = 1 + self.means.shape[-1]
        return statistics[..., :1], statistics[..., 1:cut], statistics[..., cut:].reshape(self.covariances.shape)

    def _scores_if_whole(self, frames: Floats) -> Floats | None:
        (states, mixtures, features), scores = self.means.shape, np.empty((len(frames), len(self.means)))
        work = reusable(gaussian.work_size(features, states, mixtures, 0))
        return scores if gaussian.scorer(mixtures > 1)(frames, *self._kernel_form, work, scores) else None

    def _statistics_if_whole(self, frames: Floats, occupancy: Floats) -> Floats | None:
        states, mixtures, features = self.means.shape
        sums = np.empty(
            (states * mixtures, 1 + features + (features * (features + 1) // 2 if self.is_full else features))
        )
        work = reusable(gaussian.work_size(features, states, mixtures, sums.size))
        if not gaussian.gatherer(mixtures > 1)(frames, *self._kernel_form, work, for_kernels(occupancy), sums):
            return None
        return (sums[:, _with_square(features)] if self.is_full else sums).reshape(states, mixtures, -1)

    @cached_property
    def _roots(self) -> Floats:
        roots = np.linalg.cholesky(self.covariances) if self.is_full else np.sqrt(self.covariances)
        return np.ascontiguousarray(roots).reshape(self.weights.size, -1, self.means.shape[-1])

    @cached_property
    def _kernel_form(self) -> tuple[Floats, Floats, Floats]:
        features, roots = self.means.shape[-1], self._roots
        whiteners = covariance.lower_inverse(roots) if self.is_full else 1 / roots
        log_constants(for_kernels(self.weights), whiteners, constants := np.empty(self.weights.shape))
        return np.ascontiguousarray(self.means).reshape(-1, features), whiteners, constants

    def _marginal(self, seen: Bools) -> GaussianMixture:
        covariances = self.covariances[..., seen]
        covariances = covariances[..., seen, :] if self.is_full else covariances
        return GaussianMixture(self.weights, self.means[..., seen], covariances)

    def _with_gaps(self, seen: Bools, frames: Floats, occupancy: Floats) -> Floats:
        """Statistics of frames that have only the features `seen`: the others enter by their expectations."""
        marginal = self._marginal(seen)
        count, first, second = marginal._unpacked(marginal.statistics(frames, occupancy))
        if self.is_full:
            regression = np.linalg.solve(marginal.covariances, self.covariances[..., seen, :]).mT
            unexplained = self.covariances - regression @ self.covariances[..., seen, :]
            firsts = (regression @ first[..., None])[..., 0]
            seconds = regression @ second @ regression.mT + count[..., None] * unexplained
        else:
            firsts, seconds = np.zeros_like(self.means), count * self.covariances
            firsts[..., seen], seconds[..., seen] = first, second
        return np.concatenate([count, firsts, seconds.reshape(*self.weights.shape, -1)], axis=-1)


@cache
def _with_square(features: int) -> Ints:
    """The places that turn moments which end in a lower triangle into moments that end in the whole square."""
    later, earlier = np.maximum.outer(*[np.arange(features)] * 2), np.minimum.outer(*[np.arange(features)] * 2)
    return np.append(np.arange(1 + features), 1 + features + later * (later + 1) // 2 + earlier)


def _by_pattern(frames: Floats) -> Iterator[tuple[Ints, Bools, Floats]]:
    """Group frames by which features they have: the rows, those features, and their values."""
    patterns, groups, sizes = np.unique(~np.isnan(frames), axis=0, return_inverse=True, return_counts=True)
    for seen, rows in zip(patterns, np.split(np.argsort(groups, kind="stable"), sizes.cumsum()[:-1]), strict=True):
        yield rows, seen, np.ascontiguousarray(frames[rows][:, seen])
