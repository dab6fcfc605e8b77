"""First guesses for training, made from a bounded sample of the frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.hmm.emissions.base import real_frames
from earmark.hmm.kmeans import kmeans, nearest
from earmark.hmm.model import locating_errors
from earmark.hmm.probabilities import normalised
from earmark.hmm.sequences import Chunk, Sequences

_SAMPLE_FRAMES = 20_000
_WINDOW_FRAMES = 1 << 16


def is_left_to_right(allowed: Bools) -> bool:
    return not np.tril(allowed, -1).any() and bool(np.diagonal(allowed, 1).all())


def first_transitions(allowed: Bools, sequences: Sequences, rng: np.random.Generator) -> Floats:
    states = len(allowed)
    if is_left_to_right(allowed):
        # Stay just long enough for an average sequence to reach the last state.
        stay = max(len(sequences.frames) / len(sequences) / states - 1, 1)
        return normalised(allowed * (stay * np.eye(states) + np.eye(states, k=1) + 0.1 * np.triu(allowed, 2)))
    # A nearly uniform matrix is a saddle point, which training leaves too slowly to get past `tol`.
    return normalised(allowed * (rng.dirichlet(np.ones(states), states) + 0.5 * np.eye(states) + 0.1 / states))


def first_start(allowed: Bools) -> Floats:
    """Uniform or, where no move leads back, over the states that nothing leads to."""
    if np.tril(allowed, -1).any():
        return np.full(len(allowed), 1 / len(allowed))
    return normalised(np.triu(allowed, 1).sum(axis=0) == 0)


def windows_of(sequences: Sequences) -> list[Chunk]:
    return Chunk(sequences, 0, len(sequences), 0, len(sequences.frames)).windows(_WINDOW_FRAMES)


def equal_segments(bounds: Ints, frames: Ints, states: int) -> Ints:
    """The state of each of `frames` when every sequence is cut into equal parts."""
    sequence = np.searchsorted(bounds, frames, "right") - 1
    segments: Ints = (frames - bounds[sequence]) * states // np.maximum(np.diff(bounds)[sequence], states)
    return segments


def _spread_out(candidates: int) -> Ints:
    """Up to `_SAMPLE_FRAMES` indices, evenly spread but unevenly spaced, so as not to lock on to a cycle."""
    if candidates <= _SAMPLE_FRAMES:
        return np.arange(candidates)
    steps = np.arange(_SAMPLE_FRAMES)
    return np.asarray((steps + np.modf(steps * 0.6180339887)[0]) * (candidates / _SAMPLE_FRAMES), np.int64)


@dataclass(frozen=True)
class Sample:
    """Some of the frames, and for each the state that it is known or likely to be in, or -1."""

    frames: Floats
    hints: Ints

    @staticmethod
    def of(sequences: Sequences, segments: int = 0) -> "Sample":
        """With `segments`, frames of unknown state are hinted by cutting their sequence into that many."""
        picks = _spread_out(len(sequences.frames))
        if sequences.states is not None:
            known = np.flatnonzero(sequences.states >= 0)
            picks = np.union1d(picks, known[_spread_out(len(known))])
        if sequences.weights is not None:
            picks = picks[sequences.weights[np.searchsorted(sequences.bounds, picks, "right") - 1] > 0]
        parts = []
        for window in windows_of(sequences):
            inside = picks[slice(*np.searchsorted(picks, [window.start, window.stop]))]
            with locating_errors(window):
                parts.append(real_frames(window.frames())[0].take(inside - window.start, axis=0))
        frames = np.concatenate(parts)
        hints = equal_segments(sequences.bounds, picks, segments) if segments else np.full(len(picks), -1)
        if sequences.states is not None:
            hints = np.where(sequences.states[picks] >= 0, sequences.states[picks], hints)
        if np.isnan(frames.sum()):
            present = ~np.isnan(frames).all(axis=1)
            frames, hints = frames[present], hints[present]
        if not len(frames):
            raise ValueError("X has too few observed frames to start training from.")
        return Sample(frames, hints)

    @cached_property
    def ordered(self) -> "Sample":
        """Sorted by value, so that a guess does not depend on the order in which the sequences came."""
        order = np.lexsort(self.frames.T[:3])
        return Sample(self.frames[order], self.hints[order])

    @cached_property
    def filled(self) -> Floats:
        """The frames, with each gap filled by its feature's mean."""
        seen = ~np.isnan(self.frames)
        means = np.where(seen, self.frames, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
        return np.where(seen, self.frames, means)

    def standardised(self, points: Floats) -> Floats:
        """`points` in units in which every feature of the sample varies equally."""
        offsets = self.filled - self.filled[0]
        deviations = offsets.std(axis=0)
        scaled: Floats = (points - self.filled[0]) / np.where(deviations > 0, deviations, np.inf)
        return scaled

    def labels(self, states: int, rng: np.random.Generator, thorough: bool) -> Ints:
        """A state for every frame: its hint, or else its k-means cluster.

        Thorough k-means finds much the same clusters every time, so restarts use rough ones.
        """
        if (self.hints >= 0).all():
            return self.hints
        points = self.standardised(self.filled)
        free = kmeans(points, states, rng, tries=4) if thorough else kmeans(points, states, rng, rounds=1)
        centres, hinted = np.empty_like(free), np.unique(self.hints[self.hints >= 0])
        for state in hinted:  # a state with known frames takes the place of the cluster nearest to them
            centres[state] = points[self.hints == state].mean(axis=0)
            free = np.delete(free, nearest(centres[[state]], free), axis=0)
        centres[np.setdiff1d(np.arange(states), hinted)] = free
        return np.where(self.hints >= 0, self.hints, nearest(points, centres))
