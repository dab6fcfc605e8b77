"""E-steps: how often each start and transition is expected, and what a scorer gathers."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.checks import checked_array
from earmark.hmm.engine import trellis
from earmark.hmm.engine.arcs import padded
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.forward import forward_in_windows
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.long import is_long, smooth_backwards
from earmark.hmm.engine.scores import AS_GIVEN, Evidence, Scorer, Scores, Scoring, checked_sequences, require_possible
from earmark.hmm.engine.sequences import Chunk
from earmark.parallel import ordered_map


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
    chunks = sequences.chunks(Scoring(chain, scorer).chunk_frames)
    return reduce(add, ordered_map(partial(count_all_paths, chain, scorer), chunks))


def count_all_paths(chain: Chain, scorer: Scorer, chunk: Chunk) -> Counts:
    """`expected_counts` for one of `Sequences.chunks`, for a caller that shares the work out itself."""
    scoring = Scoring(chain, scorer)
    if chain.is_extended:
        return _count_in(Lattice(chain, scoring, chunk), scoring, chunk)
    if is_long(chunk, scoring):
        return _count_long(chain, scoring, chunk)
    totals = np.empty(chunk.last - chunk.first)
    counts = _smooth(chain, scoring, chunk, scoring.evidence(chunk), chain.packed.ends, totals)
    counts.log_likelihood = _weighted_total(chunk, totals, counts.log_likelihood)
    return counts


def count_best_path(chain: Chain, scorer: Scorer, chunk: Chunk) -> Counts:
    """As `count_all_paths`, but the most probable path stands for all of them, as in Viterbi training."""
    scoring, states, bounds, weights = Scoring(chain, scorer), chain.n_states, chunk.bounds(), chunk.weights()
    if chain.is_extended:
        return _count_in(Lattice(chain, scoring, chunk, only_best=True), scoring, chunk)
    totals, path = np.empty(chunk.last - chunk.first), np.empty(chunk.stop - chunk.start, np.int64)
    total = trellis.best_paths(chain.packed, scoring.evidence(chunk, linear=False), bounds, totals, path)
    total = _weighted_total(chunk, totals, total)
    path = np.maximum(path, 0)  # an impossible sequence gets this far only with a weight of zero
    shares = np.ones(len(path)) if weights is None else np.repeat(weights, np.diff(bounds))
    previous = np.roll(path, 1)
    previous[bounds[:-1]] = states
    moves = np.bincount(previous * states + path, shares, (states + 1) * states).astype(np.float64).reshape(-1, states)
    occupancy = np.zeros((len(path), states))
    occupancy[np.arange(len(path)), path] = shares
    return Counts(total, moves[-1], moves[:-1], _gather(scoring, chunk, occupancy))


def _count_in(lattice: Lattice, scoring: Scoring, chunk: Chunk) -> Counts:
    total = _weighted_total(chunk, lattice.totals, float(lattice.totals.sum()))
    statistics = _gather(scoring, chunk, lattice.occupancy(chunk.weights()))
    starts, transitions, durations = lattice.counts()
    return Counts(total, starts, transitions, statistics, durations)


def _weighted_total(chunk: Chunk, totals: Floats, total: float) -> float:
    if (weights := chunk.weights()) is not None:
        totals = np.where(weights > 0, totals, 0)
        total = float(totals @ weights)
    if total == -np.inf:
        require_possible(totals, chunk.sequences.start)
    return total


def _gather(scoring: Scoring, chunk: Chunk, occupancy: Floats) -> Floats:
    def gather(window: Chunk) -> Floats:
        return scoring.scorer.gather(window.frames(), occupancy[window.start - chunk.start : window.stop - chunk.start])

    return reduce(add, ordered_map(gather, windows)) if len(windows := scoring.windows(chunk)) > 1 else gather(chunk)


def _smooth(
    chain: Chain,
    scoring: Scoring,
    chunk: Chunk,
    evidence: Evidence,
    ends: Floats,
    totals: Floats,
    overlap: Floats | None = None,
) -> Counts:
    """`overlap` is the occupancy of a last frame that another window has counted."""
    states, packed, by_row = chain.n_states, chain.packed, evidence.peaks is None
    moves = np.zeros(len(packed.moves) + states)
    occupancy = np.zeros((len(evidence.logs), padded(states) if by_row else states))
    total = trellis.smooth(packed, evidence, chunk.bounds(), totals, occupancy, by_row, chunk.weights(), moves, ends)
    if overlap is not None:
        last = occupancy[evidence.rows[-1], :states]
        last[:] = (last - overlap).clip(0) if by_row else 0
    statistics = occupancy[:-1, :states].T if by_row else _gather(scoring, chunk, occupancy)
    return Counts(total, moves[-states:], packed.like_transitions(moves[:-states]), statistics)


def _count_long(chain: Chain, scoring: Scoring, chunk: Chunk) -> Counts:
    total, predictions = forward_in_windows(chain, scoring, scoring.windows(chunk))
    total, sums = _weighted_total(chunk, np.array([total]), total), list[Counts]()

    def add_window(stretch: Chunk, evidence: Evidence, ends: Floats, later: Floats | None) -> Floats:
        own = _smooth(chain, scoring, stretch, evidence, ends, np.empty(1), later)
        sums[:] = [replace(sum(sums, own), log_likelihood=total, starts=own.starts)]  # the first window comes last
        return own.starts

    smooth_backwards(chain, scoring, chunk, predictions, add_window)
    return sums[0]
