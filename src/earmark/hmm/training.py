"""Baum-Welch and Viterbi training."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add

import numpy as np

from earmark.arrays import Floats
from earmark.hmm import trellis
from earmark.hmm.arcs import padded
from earmark.hmm.inference import require_possible
from earmark.hmm.model import Model
from earmark.hmm.sequences import Chunk, Sequences
from earmark.parallel import ordered_map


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


@dataclass
class ConvergenceMonitor:
    """`history` holds the log-likelihood before each update; `objective` adds the log prior to it."""

    tol: float
    n_iter: int
    verbose: bool = False
    history: list[float] = field(default_factory=list)
    objective: list[float] = field(default_factory=list)
    log_prior: float = field(default=0.0, repr=False)  # of the model being reported on

    @property
    def iter(self) -> int:
        return len(self.history)

    @property
    def converged(self) -> bool:
        """Whether the last gain was under `tol`. Running out of iterations is not convergence."""
        return self.iter >= 2 and self.objective[-1] - self.objective[-2] < self.tol

    def report(self, log_prob: float) -> None:
        if self.verbose:
            gain = log_prob - self.history[-1] if self.history else np.nan
            print(f"{self.iter + 1:10d} {log_prob:16.8f} {gain:+16.8f}", file=sys.stderr)
        self.history.append(log_prob)
        self.objective.append(log_prob + self.log_prior)


def _weights(chunk: Chunk) -> Floats | None:
    return None if chunk.whole.weights is None else chunk.whole.weights[chunk.first : chunk.last]


def _weighted_total(chunk: Chunk, scores: Floats, total: float) -> float:
    if (weights := _weights(chunk)) is not None:
        scores = np.where(weights > 0, scores, 0)
        total = float(scores @ weights)
    if total == -np.inf:
        require_possible(scores, chunk.first)
    return total


def _gather(model: Model, chunk: Chunk, occupancy: Floats) -> Floats:
    def gather(window: Chunk) -> Floats:
        own = occupancy[window.start - chunk.start : window.stop - chunk.start]
        return model.emission.observed_statistics(window.frames(), own)

    return reduce(add, ordered_map(gather, model.windows(chunk)))


def expect_all_paths(model: Model, chunk: Chunk) -> Statistics:
    """Baum-Welch's E-step."""
    evidence, states = model.evidence(chunk), len(model.chain.start)
    scores, moves, by_row = np.empty(chunk.last - chunk.first), np.zeros((states + 1, states)), evidence.peaks is None
    occupancy = np.zeros((len(evidence.logs), padded(states) if by_row else states))
    total = trellis.smooth(model.chain, evidence, chunk.bounds(), scores, occupancy, by_row, _weights(chunk), moves)
    total = _weighted_total(chunk, scores, total)
    return Statistics(total, moves, occupancy[:-1, :states].T if by_row else _gather(model, chunk, occupancy))


def expect_best_path(model: Model, chunk: Chunk) -> Statistics:
    """Viterbi training's E-step: the most probable path stands for all of them."""
    states, bounds, weights = len(model.chain.start), chunk.bounds(), _weights(chunk)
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


Expectation = Callable[[Model, Chunk], Statistics]


def expect(model: Model, chunks: list[Chunk], expectation: Expectation = expect_all_paths) -> Statistics:
    return reduce(add, ordered_map(partial(expectation, model), chunks))


def maximise(model: Model, statistics: Statistics) -> Model:
    chain = model.chain.updated(statistics.moves[-1], statistics.moves[:-1])
    emission = model.emission.updated(statistics.emission) if model.learn_emission else model.emission
    return Model(chain, emission, model.learn_emission)


def train(
    model: Model, sequences: Sequences, monitor: ConvergenceMonitor, expectation: Expectation = expect_all_paths
) -> Model:
    chunks = sequences.chunks(model.chunk_frames)
    for _ in range(monitor.n_iter):
        statistics = expect(model, chunks, expectation)
        monitor.log_prior = model.log_prior()
        monitor.report(statistics.log_likelihood)
        model = maximise(model, statistics)
        if monitor.converged:
            break
    return model
