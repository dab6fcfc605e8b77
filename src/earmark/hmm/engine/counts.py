"""E-steps: how often each start and transition is expected, and what a scorer gathers."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.checks import checked_array
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences, map_chunks, require_possible
from earmark.hmm.engine.sequences import Chunk
from earmark.hmm.engine.windows import Job
from earmark.hmm.kernels.trellis.sweep import SMOOTH, TRACE
from earmark.parallel import map_together


@dataclass(slots=True)
class Counts:
    """What an E-step learns. Those of separate sequences add up, with `+`, to those of the whole.

    `starts` is (states,). `transitions` is (states, states), and sparse if the chain's are.
    `statistics` is the sum of what the scorer gathered. An extended chain's `Moves` gather its `transitions`, and its
    `Durations` the `durations`.
    """

    log_likelihood: float
    starts: Floats
    transitions: Any
    statistics: Any
    durations: Any = 0.0

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            self.log_likelihood + other.log_likelihood,
            self.starts + other.starts,
            self.transitions + other.transitions,
            self.statistics + other.statistics,
            self.durations + other.durations,
        )


def expected_counts(
    chain: Chain,
    scores: Scores,
    lengths: ArrayLike | None = None,
    *,
    weights: ArrayLike | None = None,
    scorer: Scorer = AS_GIVEN,
) -> Counts:
    """Find how often each start and each transition is expected, given the frames.

    Parameters
    ----------
    chain
        The start and transition probabilities.
    scores
        Shape (frames, states): the log density of each frame in each state. It may be a list of such arrays.
    lengths
        Of the sequences, if one array holds several.
    weights
        Shape (sequences,). How many times each sequence counts.
    scorer
        If this is given, `scores` is `Sequences` of frames for it to score.

    Returns
    -------
    Counts
        Sums over the sequences.

    Raises
    ------
    ValueError
        If a sequence is impossible.
    """
    sequences = checked_sequences(chain, scores, lengths)
    if weights is not None:
        sequences = replace(sequences, weights=checked_array("weights", weights, (len(sequences),), least=0))
    chunks = Scoring(chain, scorer).chunks(sequences)
    return reduce(add, map_chunks(partial(count_all_paths, chain, scorer), chunks))


def count_all_paths(chain: Chain, scorer: Scorer, chunk: Chunk) -> Counts:
    """`expected_counts` for one of `Sequences.chunks`, for a caller that shares the work out itself."""
    scoring = Scoring(chain, scorer)
    if chain.is_extended:
        return _count_in(Lattice(chain, scoring, chunk), scoring, chunk)
    found = Job(SMOOTH, chain.packed, scoring, counts=True).run(chunk)
    total = (
        found.total if chunk.whole.weights is None and found.total > -np.inf else _weighted_total(chunk, found.totals)
    )
    return Counts(total, found.starts, chain.packed.like_transitions(found.moves), found.statistics)


def count_best_path(chain: Chain, scorer: Scorer, chunk: Chunk) -> Counts:
    """As `count_all_paths`, but the most probable path stands for all of them, as in Viterbi training."""
    scoring, states, bounds, weights = Scoring(chain, scorer), chain.n_states, chunk.bounds(), chunk.weights()
    if chain.is_extended:
        return _count_in(Lattice(chain, scoring, chunk, only_best=True), scoring, chunk)
    path = np.empty(chunk.stop - chunk.start, np.int64)
    total = _weighted_total(chunk, Job(TRACE, chain.packed, scoring, path, chunk.span.start).run(chunk).totals)
    shares = np.ones(len(path)) if weights is None else np.repeat(weights, np.diff(bounds))
    previous = np.roll(path, 1)
    previous[bounds[:-1]] = states
    moves = np.bincount(previous * states + path, shares, (states + 1) * states).astype(np.float64).reshape(-1, states)
    occupancy = np.zeros((len(path), states))
    occupancy[np.arange(len(path)), path] = shares
    return Counts(total, moves[-1], moves[:-1], _gather(scoring, chunk, occupancy))


def _count_in(lattice: Lattice, scoring: Scoring, chunk: Chunk) -> Counts:
    total = _weighted_total(chunk, lattice.totals)
    statistics = _gather(scoring, chunk, lattice.occupancy(chunk.weights()))
    starts, transitions, durations = lattice.counts()
    return Counts(total, starts, transitions, statistics, durations)


def _weighted_total(chunk: Chunk, totals: Floats) -> float:
    if (weights := chunk.weights()) is not None:
        totals = np.where(weights > 0, totals, 0)
    if (total := float(totals.sum() if weights is None else totals @ weights)) == -np.inf:
        require_possible(totals, chunk.sequences.start)
    return total


def _gather(scoring: Scoring, chunk: Chunk, occupancy: Floats) -> Floats:
    def gather(window: Chunk) -> Floats:
        return scoring.scorer.gather(window.frames(), occupancy[window.start - chunk.start : window.stop - chunk.start])

    return reduce(add, map_together(gather, windows)) if len(windows := chunk.windows()) > 1 else gather(chunk)
