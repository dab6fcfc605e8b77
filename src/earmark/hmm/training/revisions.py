"""Split-and-merge moves: a state that another could stand in for is put to new work."""

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.hmm import engine
from earmark.hmm.training.model import Model
from earmark.hmm.training.starts import Starts
from earmark.hmm.training.views import moving_mean

_WORST_CASE = 100.0  # nats, so that one frame does not decide which state is spare
_REACH = 4  # frames on each side, over which a persistent difference is averaged


class Revisions:
    """Of one fitted `model`."""

    def __init__(self, starts: Starts, model: Model) -> None:
        self._starts, self._rng, self._made, sample = starts, starts.rng, 0, starts.sample
        shares = engine.posteriors(model.chain, sample.sequences, scorer=model.emission).probabilities
        self._shares, scores = shares[sample.is_observed], starts.scores(model)
        self._best = scores.max(axis=1)
        totals = self._shares.T @ np.maximum(scores - self._best[:, None], -_WORST_CASE)
        # What state i's frames would lose in state j.
        self._losses = np.diag(totals)[:, None] - totals + np.diag(np.full(len(totals), np.inf))

    def next(self) -> Model:
        """The likeliest to help come first, and later ones are more and more random."""
        spare, shares = self._ranked(-self._losses.min(axis=1)), self._shares.copy()
        shares[:, self._losses[spare].argmin()] += shares[:, spare]
        shares[:, spare] = 0
        splits = self._persistent_half, self._clustered_half, self._worst_frames, self._clustered_half
        shares[splits[self._made % len(splits)](shares.argmax(axis=1))] = np.arange(shares.shape[1]) == spare
        self._made += 1
        return self._starts.from_occupancy(shares)

    def _ranked(self, merits: Floats) -> int:
        rank = self._rng.geometric(1 / (1 + min(self._made, len(merits)) / 3)) - 1
        return int(np.argsort(-merits)[rank % len(merits)])

    def _persistent_half(self, labels: Ints) -> Ints:
        """Of the state whose frames most resemble the ones before them, which they would not if it were one state."""
        members = [np.flatnonzero(labels == state) for state in np.unique(labels)]
        strengths, projections = zip(*(_persistence(self._starts.views.level()[own]) for own in members), strict=True)
        chosen = self._ranked(np.array(strengths))
        return np.asarray(members[chosen][moving_mean(projections[chosen], _REACH)[:, 0] > 0])

    def _clustered_half(self, labels: Ints) -> Ints:
        members = np.flatnonzero(labels == self._rng.choice(np.unique(labels)))
        return members[self._starts.halves(members)]

    def _worst_frames(self, labels: Ints) -> Ints:
        most = max(len(labels) / len(self._losses) / 2, 3)
        return np.argsort(self._best)[: int(np.exp(self._rng.uniform(1, np.log(most))))]


def _persistence(points: Floats) -> tuple[float, Floats]:
    """The greatest autocorrelation of the points' offsets or sizes, in standard errors, and the series that has it."""
    offsets = points - points.mean(axis=0)
    features = np.column_stack([offsets, (sizes := np.linalg.norm(offsets, axis=1)) - sizes.mean()])
    variances, axes = np.linalg.eigh(features.T @ features)
    white = features @ axes / np.sqrt(variances + variances.max() * 1e-6 + 1e-300)
    correlations, directions = np.linalg.eigh((lagged := white[:-1].T @ white[1:]) + lagged.T)
    return float(correlations[-1] * len(points) ** 0.5), white @ directions[:, -1:]
