"""Models to start EM from. Each is made from a rough labelling of a sample's frames."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.hmm.emissions import Emission
from earmark.hmm.training.model import Model
from earmark.hmm.training.sample import Sample
from earmark.hmm.training.views import Views
from earmark.hmm.transitions.topology import is_left_to_right
from earmark.kmeans import in_order, kmeans, nearest

EmissionGuess = Callable[[Floats, Floats, np.random.Generator], Emission]  # as `Emission.guessed`
_DOUBT, _OUTLYING = 0.1, 4  # of a state's frames; and in root mean squares
_ROUGH_ROUNDS, _CLUSTERED = 4, 1000  # of k-means, and the points that it sees


class Starts:
    """`template` has what the user set, and placeholders for the rest.

    The matrix and the durations are guessed if they are `missing`. With no `guess`, the user has said where the states
    lie, and that stays.
    """

    def __init__(
        self,
        template: Model,
        sample: Sample,
        guess: EmissionGuess | None,
        missing: Collection[str],
        rng: np.random.Generator,
    ) -> None:
        self.template, self.sample, self._guess, self.rng = template, sample, guess, rng
        self._missing, self._is_anchored, self._states = missing, guess is None, template.chain.n_states
        self._is_ordered = is_left_to_right(template.transitions.matrix > 0)

    @cached_property
    def views(self) -> Views:
        return Views(self.template.emission.points(self.sample.frames), self._states, self.rng)

    def fresh(self, number: int) -> Model:
        """The first is k-means on the frames themselves or, for a left-to-right chain, equal segments."""
        if self._is_anchored:
            labels = self.scores(self.template).argmax(axis=1)
        elif self._is_ordered:
            shares = self.rng.dirichlet(np.full(self._states, 3)) if number else np.full(self._states, 1 / self._states)
            labels = np.searchsorted(shares.cumsum()[:-1], self.sample.progress, "right")
        elif not number:
            labels = nearest(points := self.views.level(), kmeans(in_order(points), self._states, self.rng, tries=3))
            return self.from_occupancy(self._doubted(self._matched_to_known(labels)))
        else:
            labels = self._clustered(self.views[number], self._states)
        return self.from_occupancy(np.eye(self._states)[labels if self._is_ordered else self._matched_to_known(labels)])

    def halves(self, members: Ints) -> Bools:
        """Cut some of the frames in two, in a random way."""
        view = self.sample.progress[:, None] if self._is_ordered else self.views.any()
        return np.asarray(self._clustered(view[members], 2) == 1)

    def scores(self, model: Model) -> Floats:
        """Of each observed frame in each state, at best if it depends on earlier states too."""
        scores = model.emission.log_scores(self.sample.sequences.frames[:][self.sample.is_observed], self._states)
        return scores.reshape(len(scores), self._states, -1).max(axis=2) if model.emission.state_memory else scores

    def _clustered(self, points: Floats, count: int) -> Ints:
        some = points if len(points) <= _CLUSTERED else points[self.rng.integers(len(points), size=_CLUSTERED)]
        return nearest(points, kmeans(some, count, self.rng, rounds=_ROUGH_ROUNDS))

    def _doubted(self, labels: Ints) -> Floats:
        """Each state also has a little of every frame but the outliers, since k-means can be wrong."""
        distances = np.linalg.norm((points := self.views.level()) - points.mean(axis=0), axis=1)
        is_usual = distances <= _OUTLYING * np.sqrt(np.mean(distances**2))
        return np.asarray((shares := np.eye(self._states)[labels]) + _DOUBT * np.outer(is_usual, shares.mean(axis=0)))

    def _matched_to_known(self, labels: Ints) -> Ints:
        """Renumbered, so that a cluster has the number of the known state that it most overlaps."""
        if self._is_anchored or not (is_known := self.sample.known >= 0).any():
            return labels
        from scipy.optimize import linear_sum_assignment

        overlaps = np.zeros((self._states, self._states))
        np.add.at(overlaps, (labels[is_known], self.sample.known[is_known]), 1)
        return np.asarray(linear_sum_assignment(overlaps, maximize=True)[1][labels])

    def from_occupancy(self, occupancy: Floats) -> Model:
        """Given each observed frame's rough share in each state. Known states overrule that."""
        if self._is_ordered and not self._is_anchored:
            times = self.sample.progress @ occupancy / (occupancy.sum(axis=0) + 1e-300)
            occupancy = occupancy[:, np.argsort(np.where(occupancy.any(axis=0), times, np.inf), kind="stable")]
        is_known = self.sample.known >= 0
        occupancy[is_known] = np.eye(self._states)[self.sample.known[is_known]]
        transitions = self.template.transitions
        if "transmat_" in self._missing:
            transitions = transitions.guessed(self.sample.pairs(occupancy), self.rng)
        emission = self._guess(self.sample.frames, occupancy, self.rng) if self._guess else self.template.emission
        stays = self.template.stays
        if stays and "durations_" in self._missing:
            stays = stays.guessed(occupancy.argmax(axis=1))
        return replace(self.template, transitions=transitions, emission=emission, stays=stays)
