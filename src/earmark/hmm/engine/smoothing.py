"""The forward-backward algorithm's posteriors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.engine import trellis
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.forward import forward_in_windows
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.long import is_long, smooth_backwards
from earmark.hmm.engine.scores import AS_GIVEN, Evidence, Scorer, Scores, Scoring, checked_sequences
from earmark.hmm.engine.sequences import Chunk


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
        own, bounds, out = shares[chunk.span], chunk.bounds(), totals[chunk.sequences]
        if chain.is_extended:
            lattice = Lattice(chain, scoring, chunk)
            out[:], own[:], total = lattice.totals, lattice.by_state(lattice.occupancy()), lattice.totals.sum()
        elif is_long(chunk, scoring):
            out[:] = total = _smooth_long(chain, scoring, chunk, shares)
        else:
            total = trellis.smooth(chain.packed, scoring.evidence(chunk), bounds, out, own)
        if total == -np.inf:
            own[np.repeat(out == -np.inf, np.diff(bounds))] = np.nan

    scoring.for_each_chunk(sequences, work)
    return Posteriors(totals, shares)


def _smooth_long(chain: Chain, scoring: Scoring, chunk: Chunk, shares: Floats) -> float:
    def write(stretch: Chunk, evidence: Evidence, ends: Floats, _: Floats | None) -> Floats:
        trellis.smooth(chain.packed, evidence, stretch.bounds(), np.empty(1), own := shares[stretch.span], ends=ends)
        return own[:1].ravel()

    total, predictions = forward_in_windows(chain, scoring, scoring.windows(chunk))
    if total > -np.inf:
        smooth_backwards(chain, scoring, chunk, predictions, write)
    return total
