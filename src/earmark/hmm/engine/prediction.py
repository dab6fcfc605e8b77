"""What the earlier frames say about each frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences
from earmark.hmm.engine.sequences import Chunk


class Predictions(NamedTuple):
    """Given the frames before it: each frame's log-likelihood, and the `probabilities` of its scores' columns."""

    log_likelihoods: Floats
    probabilities: Floats


def predictions(
    chain: Chain, scores: Scores, lengths: ArrayLike | None = None, *, scorer: Scorer = AS_GIVEN
) -> Predictions:
    """Predict each frame from those before it. `may_end` plays no part.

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
    Predictions
        An impossible frame has a log-likelihood of -inf, and then counts as missing.
    """
    sequences, scoring = checked_sequences(chain, scores, lengths), Scoring(chain, scorer)
    found = Predictions(np.empty(len(sequences.frames)), np.empty((len(sequences.frames), scoring.states)))

    def work(chunk: Chunk) -> None:
        lattice = None
        for window in chunk.windows():
            lattice = Lattice(chain, scoring, window, predicts=True, past=lattice)
            found.log_likelihoods[window.span], found.probabilities[window.span] = lattice.totals, lattice.predictions()

    scoring.for_each_chunk(sequences, work)
    return found
