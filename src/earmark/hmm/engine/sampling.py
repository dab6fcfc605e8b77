"""Random state paths."""

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, Ints
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences, require_possible
from earmark.hmm.engine.sequences import Chunk, Sequences
from earmark.hmm.engine.windows import Job
from earmark.hmm.kernels import sampling
from earmark.hmm.kernels.trellis.sweep import LOG_FILTER

Seed = int | np.random.Generator | None


def sample_paths(
    chain: Chain, length: int, count: int = 1, seed: Seed = None, covariates: Floats | None = None
) -> Ints:
    """Draw state paths from a chain. They stop only in states that `may_end` allows.

    Parameters
    ----------
    chain
        The start and transition probabilities.
    length, count
        The frames in a path, and the number of paths.
    seed
        For `numpy.random.default_rng`.
    covariates
        A row for each frame, if the chain's moves depend on them.

    Returns
    -------
    ndarray
        Shape (count, length).
    """
    if length < 1 or count < 1:
        raise ValueError("The length and the number of paths must be at least 1.")
    if chain.is_extended or chain.may_end is not None or not chain.is_normalised:  # as if the frames said nothing
        unheard = np.broadcast_to(0.0, (length, chain.n_states ** (chain.memory + 1)))
        return sample_posterior(
            chain, Sequences(unheard, np.array([0, length]), covariates=covariates), count=count, seed=seed
        )
    paths = np.empty((count, length), np.int64)
    sampling.walk(*chain.packed.cumulative, length, np.random.default_rng(seed).random(paths.size), paths.ravel())
    return paths


def sample_posterior(
    chain: Chain,
    scores: Scores,
    lengths: ArrayLike | None = None,
    *,
    count: int = 1,
    seed: Seed = None,
    last: int | None = None,
    scorer: Scorer = AS_GIVEN,
) -> Ints:
    """Draw state paths in proportion to their probability, given the frames.

    Parameters
    ----------
    chain
        The start and transition probabilities.
    scores
        Shape (frames, states): the log density of each frame in each state. It may be a list of such arrays.
    lengths
        Of the sequences, if one array holds several.
    count
        The number of paths.
    seed
        For `numpy.random.default_rng`.
    last
        Of a lone sequence, draw only so many frames at the end.
    scorer
        If this is given, `scores` is `Sequences` of frames for it to score.

    Returns
    -------
    ndarray
        Shape (count, frames), or (count, last).

    Raises
    ------
    ValueError
        If a sequence is impossible.
    """
    sequences, scoring, packed = checked_sequences(chain, scores, lengths), Scoring(chain, scorer), chain.packed
    if last is not None and (len(sequences) > 1 or not 0 < last <= len(sequences.frames)):
        raise ValueError(f"last must be from 1 to the length of a lone sequence, not {last}.")
    rng, bounds = (
        np.random.default_rng(seed),
        sequences.bounds if last is None else sequences.bounds[1] - np.array([last, 0]),
    )
    if chain.is_extended:
        lattice = Lattice(chain, scoring, sequences.chunks(len(sequences.frames))[0])
        require_possible(lattice.totals)
        return np.asarray(
            lattice.trace(rng.random((count, 2 * (bounds[-1] - bounds[0]))), True, bounds) // scoring.pasts
        )
    beliefs = np.empty((len(sequences.frames), chain.n_states))

    def filter_in_logs(chunk: Chunk) -> None:
        require_possible(Job(LOG_FILTER, packed, scoring, beliefs).run(chunk).totals, chunk.sequences.start)

    scoring.for_each_chunk(sequences, filter_in_logs)
    beliefs, work = beliefs[bounds[0] :], np.empty(chain.n_states)
    paths = np.empty((count, len(beliefs)), np.int64)
    sampling.trace_back(*packed.arrivals, beliefs, bounds - bounds[0], rng.random(paths.shape), work, paths)
    return paths
