"""The forward-backward algorithm's posteriors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences
from earmark.hmm.engine.sequences import Chunk
from earmark.hmm.engine.windows import Job
from earmark.hmm.kernels.trellis.sweep import SMOOTH


class Posteriors(NamedTuple):
    """Each sequence's log-likelihood, and the state `probabilities` as (frames, states)."""

    log_likelihoods: Floats
    probabilities: Floats


def posteriors(
    chain: Chain, scores: Scores, lengths: ArrayLike | None = None, *, scorer: Scorer = AS_GIVEN
) -> Posteriors:
    """Find each frame's state probabilities, given its whole sequence.

    Parameters
    ----------
    chain
        The start and transition probabilities.
    scores
        Shape (frames, states): the log density of each frame in each state. It may be a list of such arrays.
    lengths
        Of the sequences, if one array holds several.
    scorer
        If this is given, `scores` is `Sequences` of frames for it to score.

    Returns
    -------
    Posteriors
        An impossible sequence has a log-likelihood of -inf, and probabilities of NaN.
    """
    sequences, scoring = checked_sequences(chain, scores, lengths), Scoring(chain, scorer)
    totals, shares = np.empty(len(sequences.bounds) - 1), np.empty((len(sequences.frames), chain.n_states))

    def work(chunk: Chunk) -> None:
        own, out = shares[chunk.span], totals[chunk.sequences]
        if chain.is_extended:
            lattice = Lattice(chain, scoring, chunk)
            out[:], own[:], total = lattice.totals, lattice.by_state(lattice.occupancy()), lattice.totals.sum()
        else:
            found = Job(SMOOTH, chain.packed, scoring, shares).run(chunk)
            out[:], total = found.totals, found.total
        if total == -np.inf:
            own[np.repeat(out == -np.inf, np.diff(chunk.bounds()))] = np.nan

    scoring.for_each_chunk(sequences, work)
    return Posteriors(totals, shares)
