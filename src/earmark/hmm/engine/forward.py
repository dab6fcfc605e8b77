"""The forward algorithm: likelihoods, and filtering."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences, require_possible
from earmark.hmm.engine.sequences import Chunk, Sequences
from earmark.hmm.engine.windows import Job
from earmark.hmm.kernels.trellis.sweep import FILTER, SCORE

type Past = Any  # what a filter has heard: nothing, a plain chain's log prediction, or an extended chain's last lattice


def log_likelihoods(
    chain: Chain, scores: Scores, lengths: ArrayLike | None = None, *, scorer: Scorer = AS_GIVEN
) -> Floats:
    """Sum over all the state paths of each sequence.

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
    ndarray
        Shape (sequences,). An impossible sequence has -inf.
    """
    sequences, scoring = checked_sequences(chain, scores, lengths), Scoring(chain, scorer)
    totals = np.empty(len(sequences.bounds) - 1)

    def work(chunk: Chunk) -> None:
        found = Lattice(chain, scoring, chunk) if chain.is_extended else Job(SCORE, chain.packed, scoring).run(chunk)
        totals[chunk.sequences] = found.totals

    scoring.for_each_chunk(sequences, work)
    return totals


def filtered(chain: Chain, scores: Scores, lengths: ArrayLike | None = None, *, scorer: Scorer = AS_GIVEN) -> Floats:
    """Find each frame's state probabilities, given its sequence up to that frame. `may_end` plays no part.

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
    ndarray
        Shape (frames, states).

    Raises
    ------
    ValueError
        If a sequence is impossible.
    """
    sequences, scoring = checked_sequences(chain, scores, lengths), Scoring(chain, scorer)
    shares = np.empty((len(sequences.frames), chain.n_states))
    scoring.for_each_chunk(sequences, lambda chunk: _filter(chain, scoring, None, chunk, shares))
    return shares


class Filter:
    """Follows one sequence in constant memory. However it is cut into pushes, the answers are the same.

    Parameters
    ----------
    chain
        The start and transition probabilities.
    scorer
        If this is given, `push` takes `Sequences` of frames for it to score.

    Attributes
    ----------
    log_likelihood
        Of all that has been pushed.
    """

    def __init__(self, chain: Chain, *, scorer: Scorer = AS_GIVEN) -> None:
        self._chain, self._scoring = chain, Scoring(chain, scorer)
        self._past: Past = None
        self.log_likelihood = 0.0

    def push(self, scores: Scores) -> Floats:
        """Take the next frames; return P(state | everything so far) after each. A refused push changes nothing."""
        sequences = checked_sequences(self._chain, scores, None)
        self._follow(sequences, shares := np.empty((len(sequences.frames), self._chain.n_states)))
        return shares

    def skip(self, scores: Scores) -> None:
        """As `push`, but return nothing, which is quicker and takes no memory."""
        self._follow(checked_sequences(self._chain, scores, None), None)

    def _follow(self, sequences: Sequences, shares: Floats | None) -> None:
        if len(sequences) > 1:
            raise ValueError(f"A filter follows one sequence, but was given {len(sequences)}.")
        [chunk] = self._scoring.chunks(sequences)
        score, self._past = _filter(self._chain, self._scoring, self._past, chunk, shares)
        self.log_likelihood += score

    def forecast(self, steps: int = 1, covariates: Floats | None = None) -> Floats:
        """P(state) at each of the next `steps` frames, as (steps, states). Their `covariates` are a row for each."""
        ahead, scoring = np.empty((steps, self._chain.n_states)), Scoring(self._chain, AS_GIVEN)
        if steps:
            unheard = Sequences(np.zeros((steps, scoring.states)), np.array([0, steps]), covariates=covariates)
            _filter(self._chain, scoring, self._past, scoring.chunks(unheard)[0], ahead)
        return ahead


def _filter(chain: Chain, scoring: Scoring, past: Past, chunk: Chunk, shares: Floats | None) -> tuple[float, Past]:
    """Write the chunk's rows of any `shares`. Return its score, and what a lone sequence goes on from."""
    if chain.is_extended:
        total = 0.0
        for window in chunk.windows():
            past = Lattice(chain, scoring, window, predicts=True, past=past)
            require_possible(np.add.reduceat(past.totals, window.bounds()[:-1]), chunk.sequences.start)
            total += float(past.totals.sum())
            if shares is not None:
                shares[window.span] = past.beliefs()
        return total, past
    is_lone = chunk.last - chunk.first == 1
    ends = np.zeros((2, 1 + is_lone, chain.n_states))
    ends[0, 0] = chain.packed.ends[0] if past is None else past
    found = Job(SCORE if shares is None else FILTER, chain.packed, scoring, shares).run(chunk, ends)
    if found.total == -np.inf:
        require_possible(found.totals, chunk.sequences.start)
    return found.total, found.onward if is_lone else None
