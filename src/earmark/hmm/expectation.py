"""E-steps: what one chunk of sequences says about a model's parameters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from earmark.arrays import Floats
from earmark.hmm import trellis
from earmark.hmm.arcs import padded
from earmark.hmm.evidence import Evidence
from earmark.hmm.inference import forward_in_windows, require_possible
from earmark.hmm.model import Model
from earmark.hmm.probabilities import logarithm
from earmark.hmm.sequences import Chunk
from earmark.parallel import ordered_map

_MOST_AT_ONCE = 1 << 22  # frames times states of one sequence; a longer one is smoothed a window at a time


@dataclass(slots=True)
class Statistics:
    """What an E-step learns. Those of separate chunks add up to those of the whole."""

    log_likelihood: float
    moves: Floats  # expected transitions and, in one more row, expected starts
    emission: Floats

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.log_likelihood + other.log_likelihood, self.moves + other.moves, self.emission + other.emission
        )


Expectation = Callable[[Model, Chunk], Statistics]


def _weighted_total(chunk: Chunk, scores: Floats, total: float) -> float:
    if (weights := chunk.weights()) is not None:
        scores = np.where(weights > 0, scores, 0)
        total = float(scores @ weights)
    if total == -np.inf:
        require_possible(scores, chunk.sequences.start)
    return total


def _gather(model: Model, chunk: Chunk, occupancy: Floats) -> Floats:
    def gather(window: Chunk) -> Floats:
        own = occupancy[window.start - chunk.start : window.stop - chunk.start]
        return model.emission.observed_statistics(window.frames(), own)

    return reduce(add, ordered_map(gather, model.windows(chunk)))


def _smooth(
    model: Model, chunk: Chunk, evidence: Evidence, ends: Floats, scores: Floats, overlap: Floats | None = None
) -> Statistics:
    """`overlap` is the occupancy of a last frame that another window has counted."""
    states, by_row = len(model.chain.start), evidence.peaks is None
    moves, occupancy = (
        np.zeros((states + 1, states)),
        np.zeros((len(evidence.logs), padded(states) if by_row else states)),
    )
    total = trellis.smooth(
        model.chain, evidence, chunk.bounds(), scores, occupancy, by_row, chunk.weights(), moves, ends
    )
    if overlap is not None:
        last = occupancy[evidence.rows[-1], :states]
        last[:] = (last - overlap).clip(0) if by_row else 0
    return Statistics(total, moves, occupancy[:-1, :states].T if by_row else _gather(model, chunk, occupancy))


def expect_all_paths(model: Model, chunk: Chunk) -> Statistics:
    """Baum-Welch's E-step."""
    if (chunk.stop - chunk.start) * len(model.chain.start) > _MOST_AT_ONCE and len(windows := model.windows(chunk)) > 1:
        return _expect_in_windows(model, windows)
    scores = np.empty(chunk.last - chunk.first)
    statistics = _smooth(model, chunk, model.evidence(chunk), model.chain.ends, scores)
    statistics.log_likelihood = _weighted_total(chunk, scores, statistics.log_likelihood)
    return statistics


def _expect_in_windows(model: Model, windows: list[Chunk]) -> Statistics:
    """Exact, in memory that does not grow with the sequence.

    A forward pass notes the prediction at each window's start. Going back, each window takes in the next one's first
    frame, and weighs its end so that this frame gets the occupancy that it is now known to have.
    """
    total, predictions = forward_in_windows(model, windows)
    total = _weighted_total(windows[0], np.array([total]), total)
    return replace(reduce(add, _smooth_backwards(model, windows, predictions)), log_likelihood=total)


def _smooth_backwards(model: Model, windows: list[Chunk], predictions: Floats) -> Iterator[Statistics]:
    stretches = [windows[-1], *(window.extended() for window in windows[-2::-1])]
    ends, later, states = model.chain.ends.copy(), None, len(model.chain.start)
    for stretch, evidence, prediction in zip(stretches, model.evidences(stretches), predictions[::-1], strict=True):
        if later is not None and later.any():
            belief = ends[0, :states] + evidence.logs[evidence.rows[-1]]
            ends[1, :states] = logarithm(later) - np.where(later > 0, belief, 0)
            ends[1] -= ends[1].max()
        ends[0] = prediction
        own = _smooth(model, stretch, evidence, ends, np.empty(1), later)
        later = own.moves[-1].copy()
        own.moves[-1] *= stretch is stretches[-1]  # only the first window starts the sequence
        yield own


def expect_best_path(model: Model, chunk: Chunk) -> Statistics:
    """Viterbi training's E-step: the most probable path stands for all of them."""
    states, bounds, weights = len(model.chain.start), chunk.bounds(), chunk.weights()
    scores, path = np.empty(chunk.last - chunk.first), np.empty(chunk.stop - chunk.start, np.int64)
    total = trellis.best_paths(model.chain, model.evidence(chunk, False), bounds, scores, path)
    total = _weighted_total(chunk, scores, total)
    path = np.maximum(path, 0)  # an impossible sequence gets this far only with a weight of zero
    shares = np.ones(len(path)) if weights is None else np.repeat(weights, np.diff(bounds))
    previous = np.roll(path, 1)
    previous[bounds[:-1]] = states
    moves = np.bincount(previous * states + path, shares, (states + 1) * states).astype(np.float64)
    occupancy = np.zeros((len(path), states))
    occupancy[np.arange(len(path)), path] = shares
    return Statistics(total, moves.reshape(-1, states), _gather(model, chunk, occupancy))
