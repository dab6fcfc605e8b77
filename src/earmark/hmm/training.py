"""Baum-Welch and Viterbi training."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import groupby
from operator import add

from earmark.cluster import Resident, has_cluster
from earmark.hmm.expectation import Expectation, Statistics, expect_all_paths
from earmark.hmm.model import Model
from earmark.hmm.sequences import Chunk, Sequences
from earmark.parallel import ordered_map

_SHARD = 32  # chunks that make a piece of work for a cluster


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
            gain = log_prob - self.history[-1] if self.history else float("nan")
            print(f"{self.iter + 1:10d} {log_prob:16.8f} {gain:+16.8f}", file=sys.stderr)
        self.history.append(log_prob)
        self.objective.append(log_prob + self.log_prior)


class Workload:
    """Sequences in chunks and, on a cluster, in shards of chunks that stay on its workers.

    Statistics are added by shard everywhere, so that a cluster rounds as one computer does.
    """

    def __init__(self, sequences: Sequences, chunk_frames: int, expectation: Expectation = expect_all_paths) -> None:
        self._chunks, self._expectation = sequences.chunks(chunk_frames), expectation
        self._shards = -(-len(self._chunks) // _SHARD)
        self._resident = Resident(self._shard) if self._shards > 1 and has_cluster() else None

    @property
    def is_remote(self) -> bool:
        return self._resident is not None

    def expect(self, model: Model) -> Statistics:
        if self._resident:
            work = partial(_expect_shard, partial(self._expectation, model))
            return reduce(add, self._resident.map(work, [(shard, None) for shard in range(self._shards)]))
        if len(self._chunks) == 1:
            return self._expectation(model, self._chunks[0])
        parts = enumerate(ordered_map(partial(self._expectation, model), self._chunks))
        shards = groupby(parts, lambda numbered: numbered[0] // _SHARD)
        return reduce(add, (reduce(add, (part for _, part in shard)) for _, shard in shards))

    def _shard(self, shard: int) -> list[Chunk]:
        return [self._chunks[number].loaded() for number in range(len(self._chunks))[shard * _SHARD :][:_SHARD]]


def _expect_shard(expect: Callable[[Chunk], Statistics], chunks: list[Chunk], _: None) -> Statistics:
    return reduce(add, map(expect, chunks))


def maximise(model: Model, statistics: Statistics) -> Model:
    chain = model.chain.updated(statistics.moves[-1], statistics.moves[:-1])
    emission = model.emission.updated(statistics.emission) if model.learn_emission else model.emission
    return Model(chain, emission, model.learn_emission)


def train(model: Model, workload: Workload, monitor: ConvergenceMonitor) -> Model:
    for _ in range(monitor.n_iter):
        statistics = workload.expect(model)
        monitor.log_prior = model.log_prior()
        monitor.report(statistics.log_likelihood)
        model = maximise(model, statistics)
        if monitor.converged:
            break
    return model
