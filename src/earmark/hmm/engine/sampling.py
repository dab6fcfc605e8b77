"""Random state paths."""

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Ints
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.forward import log_beliefs
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences, require_possible
from earmark.hmm.engine.sequences import Chunk
from earmark.hmm.kernels import sampling

Seed = int | np.random.Generator | None


def sample_paths(chain: Chain, length: int, count: int = 1, seed: Seed = None) -> Ints:
    """Draw state paths from a chain. They stop only in states that `may_end` allows.

    Parameters
    ----------
    chain
        The start and transition probabilities.
    length, count
        The frames in a path, and the number of paths.
    seed
        For `numpy.random.default_rng`.

    Returns
    -------
    ndarray
        Shape (count, length).
    """
    if length < 1 or count < 1:
        raise ValueError("The length and the number of paths must be at least 1.")
    if chain.may_end is not None or not chain.is_normalised:  # as the posterior of frames that say nothing
        return sample_posterior(chain, np.broadcast_to(0.0, (length, chain.n_states)), count=count, seed=seed)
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
    scorer
        If this is given, `scores` is `Sequences` of frames for it to score.

    Returns
    -------
    ndarray
        Shape (count, frames).

    Raises
    ------
    ValueError
        If a sequence is impossible.
    """
    sequences, scoring, packed = checked_sequences(chain, scores, lengths), Scoring(chain, scorer), chain.packed
    beliefs = np.empty((len(sequences.frames), chain.n_states))

    def fill(chunk: Chunk) -> None:
        for span, _, own in log_beliefs(chain, scoring, packed.open_ends(), chunk):
            beliefs[span] = own

    scoring.for_each_chunk(sequences, fill)
    require_possible((beliefs[sequences.bounds[1:] - 1] + packed.ends[1, : chain.n_states]).max(axis=1))
    paths = np.empty((count, len(beliefs)), np.int64)
    uniforms = np.random.default_rng(seed).random(paths.shape)
    sampling.trace_back(*packed.arrivals, beliefs, sequences.bounds, uniforms, np.empty(chain.n_states), paths)
    return paths
