"""The forward algorithm: likelihoods, and filtering."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.engine import trellis
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.lattice import Lattice
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences, require_possible
from earmark.hmm.engine.sequences import Chunk, Sequences

type Past = Any  # what a filter has heard: nothing, a plain chain's `ends`, or an extended chain's last lattice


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
    sequences, scoring, packed = checked_sequences(chain, scores, lengths), Scoring(chain, scorer), chain.packed
    totals = np.empty(len(sequences.bounds) - 1)

    def work(chunk: Chunk) -> None:
        if chain.is_extended:
            totals[chunk.sequences] = Lattice(chain, scoring, chunk).totals
        elif len(windows := scoring.windows(chunk)) > 1:
            totals[chunk.sequences] = forward_in_windows(chain, scoring, windows)[0]
        else:
            trellis.score(packed, packed.ends, scoring.evidence(chunk), chunk.bounds(), totals[chunk.sequences])

    scoring.for_each_chunk(sequences, work)
    return totals


def forward_in_windows(chain: Chain, scoring: Scoring, windows: list[Chunk]) -> tuple[float, Floats]:
    """A long sequence's score, and the log prediction that each window starts from, in a window's memory."""
    ends, total = chain.packed.ends.copy(), 0.0
    out, predictions = np.concatenate([[0.0], ends[0]]), np.empty((len(windows), ends.shape[1]))
    for number, (window, evidence) in enumerate(zip(windows, scoring.evidences(windows), strict=True)):
        predictions[number] = ends[0] = out[1:]
        ends[1] = chain.packed.ends[1] if window is windows[-1] else 0
        if total > -np.inf:
            total += trellis.score(chain.packed, ends, evidence, window.bounds(), out)
    return total, predictions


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
        if len(sequences := checked_sequences(self._chain, scores, None)) > 1:
            raise ValueError(f"A filter follows one sequence, but was given {len(sequences)}.")
        [chunk] = sequences.chunks(len(sequences.frames))
        shares = np.empty((chunk.stop, self._chain.n_states))
        score, self._past = _filter(self._chain, self._scoring, self._past, chunk, shares)
        self.log_likelihood += score
        return shares

    def forecast(self, steps: int = 1, covariates: Floats | None = None) -> Floats:
        """P(state) at each of the next `steps` frames, as (steps, states). Their `covariates` are a row for each."""
        ahead, scoring = np.empty((steps, self._chain.n_states)), Scoring(self._chain, AS_GIVEN)
        if steps:
            unheard = Sequences(np.zeros((steps, scoring.states)), np.array([0, steps]), covariates=covariates)
            _filter(self._chain, scoring, self._past, unheard.chunks(steps)[0], ahead)
        return ahead


def write_beliefs(chain: Chain, scoring: Scoring, ends: Floats, chunk: Chunk, found: Floats, as_logs: bool) -> float:
    """Fill the chunk's rows of `found`, and return its score. A lone sequence leaves its last prediction in `ends`."""
    total, windows = 0.0, scoring.windows(chunk)
    for window, evidence in zip(windows, scoring.evidences(windows), strict=True):
        count = window.last - window.first
        out = np.empty(count + ends.shape[1] * (count == 1))
        trellis.beliefs(chain.packed, ends, evidence, window.bounds(), out, as_logs, found[window.span])
        require_possible(out[:count], chunk.sequences.start)
        ends[0], total = out[1:] if count == 1 else ends[0], total + float(out[:count].sum())
    return total


def _filter(chain: Chain, scoring: Scoring, past: Past, chunk: Chunk, shares: Floats) -> tuple[float, Past]:
    """Write the chunk's rows of `shares`. Return its score, and what a lone sequence goes on from."""
    if chain.is_extended:
        total = 0.0
        for window in scoring.windows(chunk):
            past = Lattice(chain, scoring, window, predicts=True, past=past)
            require_possible(np.add.reduceat(past.totals, window.bounds()[:-1]), chunk.sequences.start)
            shares[window.span], total = past.beliefs(), total + float(past.totals.sum())
        return total, past
    ends = chain.packed.open_ends() if past is None else past.copy()
    return write_beliefs(chain, scoring, ends, chunk, shares, as_logs=False), ends
