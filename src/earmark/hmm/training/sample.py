"""A bounded part of the data, on which first guesses are made and compared."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from earmark.arrays import Bools, Floats, Ints, bounds_of
from earmark.hmm.emissions.base import real_frames
from earmark.hmm.engine import Sequences

_SOME_FRAMES = 20_000
_BLOCKS, _SHORTEST_BLOCK = 64, 40
_EXTREMES, _BLOCKS_PER_KNOWN_STATE = 4, 8


def some_frames(sequences: Sequences) -> Floats:
    """Frames from all over the data, for measuring it. None is wholly missing, or has a weight of zero."""
    picks = _spread_out(len(sequences.frames), _SOME_FRAMES)
    if sequences.weights is not None:
        picks = picks[sequences.weights[np.searchsorted(sequences.bounds, picks, "right") - 1] > 0]
    frames = _read(sequences, picks)
    if not len(frames := frames[~np.isnan(frames).all(axis=1)] if np.isnan(frames.sum()) else frames):
        raise ValueError("X has too few observed frames to start training from.")
    return frames


def _spread_out(candidates: int, most: int) -> Ints:
    """Up to `most` indices, evenly spread but unevenly spaced, so as not to lock on to a cycle."""
    if candidates <= most:
        return np.arange(candidates)
    steps = np.arange(most)
    return np.asarray((steps + np.modf(steps * 0.6180339887)[0]) * (candidates / most), np.int64)


def _read(sequences: Sequences, picks: Ints) -> Floats:
    """The frames at sorted `picks`, in one pass that checks them all."""
    parts = []
    for window in sequences.windows():
        inside = picks[slice(*np.searchsorted(picks, [window.start, window.stop]))]
        with window.locating_errors():
            parts.append(real_frames(window.frames())[0].take(inside - window.start, axis=0))
    return np.concatenate(parts)


@dataclass(frozen=True)
class Sample:
    """Stretches of the data as `sequences` of their own, with their weights, known states and covariates."""

    sequences: Sequences
    is_whole: bool

    @staticmethod
    def of(data: Sequences, size: int, may_cut: bool, typical: Floats) -> Sample:
        """About `size` frames, and the most extreme ones too, since a rare state may lie there.

        Unless a sequence `may_cut`, as where it must start or end in some state, a long one is thinned instead.
        `typical` is some of the frames.
        """
        if (total := len(data.frames)) <= size:
            return Sample(replace(data, frames=_read(data, np.arange(total))), is_whole=True)
        bounds = data.bounds
        if may_cut:
            bounds = np.union1d(bounds, np.arange(0, total, max(size // _BLOCKS, _SHORTEST_BLOCK)))
        weights = np.ones(len(bounds) - 1)
        if data.weights is not None:
            weights = data.weights[np.searchsorted(data.bounds, bounds[:-1], "right") - 1] / data.weights.max()
        usable = np.flatnonzero(weights)
        usual = usable[_spread_out(len(usable), max(size * len(weights) // total, 1))]
        special = np.searchsorted(bounds, np.append(_extremes(data, typical), _known(data)), "right") - 1
        blocks = np.union1d(usual, np.intersect1d(special, usable))
        # A block that was sought out stands for itself alone, and one of the usual for many.
        weights = weights[blocks] * np.where(np.isin(blocks, usual), 1, len(usual) / len(usable))
        picks = [bounds[block] + _spread_out(bounds[block + 1] - bounds[block], size) for block in blocks]
        rows, own_bounds = np.concatenate(picks), bounds_of(list(map(len, picks)))
        states = None if data.states is None else data.states[rows]
        covariates = None if data.covariates is None else data.covariates[rows]
        return Sample(Sequences(_read(data, rows), own_bounds, weights, states, covariates), is_whole=False)

    @cached_property
    def _lengths(self) -> Ints:
        return np.diff(self.sequences.bounds)

    @cached_property
    def is_observed(self) -> Bools:
        """Which frames say anything."""
        is_there = ~np.isnan(self.sequences.frames[:]).all(axis=1)
        weights = self.sequences.weights
        return np.asarray(is_there if weights is None else is_there & np.repeat(weights > 0, self._lengths))

    @cached_property
    def frames(self) -> Floats:
        """The observed frames, with each gap filled by its feature's mean."""
        seen = ~np.isnan(frames := self.sequences.frames[:][self.is_observed])
        return np.where(seen, frames, np.where(seen, frames, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1))

    @cached_property
    def known(self) -> Ints:
        """Each observed frame's state, or -1."""
        states = self.sequences.states
        return np.full(len(self.frames), -1) if states is None else states[self.is_observed]

    @cached_property
    def progress(self) -> Floats:
        """How far through its sequence each observed frame lies, from 0 to 1."""
        places = np.arange(len(self.is_observed)) - np.repeat(self.sequences.bounds[:-1], self._lengths)
        return np.asarray(((places + 0.5) / np.repeat(self._lengths, self._lengths))[self.is_observed])

    def pairs(self, rows: Floats) -> Floats:
        """The sum, over each observed frame and the next in its sequence, of the outer product of their rows."""
        return np.asarray((rows[:-1] * (np.diff(self.progress) > 0)[:, None]).T @ rows[1:])


def _extremes(data: Sequences, typical: Floats) -> Ints:
    """The frames that lie farthest outside the `typical` ones."""
    typical = np.nan_to_num(typical[:: 1 + len(typical) // 1000])
    centre, scale = typical.mean(axis=0), typical.std(axis=0)
    scale, found = np.where(scale > 0, scale, scale.max() * 1e-6 or 1), list[tuple[float, int]]()
    for window in data.windows():
        offsets = (window.frames() - centre) / scale
        distances = np.nan_to_num(np.einsum("ij,ij->i", offsets, offsets))
        farthest = np.argpartition(-distances, min(_EXTREMES, len(distances) - 1))[:_EXTREMES]
        found += zip(distances[farthest].tolist(), (window.start + farthest).tolist(), strict=True)
    return np.array([frame for _, frame in sorted(found)[-_EXTREMES:]], np.int64)


def _known(data: Sequences) -> Ints:
    """Some frames of each known state."""
    if data.states is None:
        return np.empty(0, np.int64)
    by_state = [np.flatnonzero(data.states == state) for state in range(data.states.max(initial=0) + 1)]
    return np.concatenate([own[_spread_out(len(own), _BLOCKS_PER_KNOWN_STATE)] for own in by_state])
