"""Viterbi's algorithm."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, Ints
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences
from earmark.hmm.engine.sequences import Chunk
from earmark.hmm.engine.windows import Job
from earmark.hmm.kernels.trellis.sweep import TRACE


class Alignment(NamedTuple):
    """Each sequence's log probability jointly with its path, and each frame's state on the path."""

    log_probabilities: Floats
    path: Ints


def viterbi(chain: Chain, scores: Scores, lengths: ArrayLike | None = None, *, scorer: Scorer = AS_GIVEN) -> Alignment:
    """Find each sequence's most probable state path.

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
    Alignment
        An impossible sequence has a log probability of -inf, and states of -1.
    """
    sequences, scoring = checked_sequences(chain, scores, lengths), Scoring(chain, scorer)
    totals, path = np.empty(len(sequences.bounds) - 1), np.empty(len(sequences.frames), np.int64)

    def work(chunk: Chunk) -> None:
        if chain.is_extended:
            lattice = Lattice(chain, scoring, chunk, only_best=True)
            totals[chunk.sequences], path[chunk.span] = lattice.totals, lattice.best_path()
        else:
            found = Job(TRACE, chain.packed, scoring, path).run(chunk)
            totals[chunk.sequences] = found.totals
            if found.total == -np.inf:
                path[chunk.span][np.repeat(found.totals == -np.inf, np.diff(chunk.bounds()))] = -1

    scoring.for_each_chunk(sequences, work)
    return Alignment(totals, path)
